// The Lineage tab: the canvas, what it asks for, and what it leaves out.
import { ReactFlowProvider } from "@xyflow/react";
import { send, useAction, useAnswer } from "../api";
import { Icon } from "../icons";
import { FilterSwitch, Hops, PlumbingSwitch, Problem, Rejected, ScriptSwitch } from "../parts";
import { changed, go, Link, type Route, useRoute } from "../route";
import type { Diagram, Item } from "../types";
import { counted } from "../words";
import { Canvas } from "./Canvas";

const MAX_COUNTED = 99; // the server stops counting just past this

/** An object starts with one hop each way, and a column's value is traced from end to end. */
function settingsOf(subject: Item, route: Route) {
  const hops = subject.column ? "all" : "1";
  const { up = hops, down = hops, up_flow = "value", down_flow = "value", plumbing, scripts } = route;
  return { up, down, up_flow, down_flow, plumbing, scripts };
}

export function useDiagram(subject: Item) {
  const { up, down, ...flows } = settingsOf(subject, useRoute());
  const depth = (hops: string) => (hops === "all" ? "" : hops);
  return useAnswer<Diagram>("diagram", { node: subject.id, up: depth(up), down: depth(down), ...flows });
}

export function Lineage({ subject }: { subject: Item }) {
  const route = useRoute();
  const settings = settingsOf(subject, route);
  const { data, error, stale } = useDiagram(subject);
  const linking = useAction();
  const set = (name: string) => (value: string) => go(changed({ [name]: value }), true);
  function link(source: string, target: string) {
    linking.run(async () => {
      await send("POST", "links", { source, target });
      go(changed({ wire: `${source}-${target}`, select: "" }), true);
    });
  }
  return (
    <>
      <div className="toolbar">
        <span className="muted">Sources</span>
        <Hops name="Hops to sources" none value={settings.up} onChange={set("up")} />
        <FilterSwitch name="Follow filters to sources" flow={settings.up_flow} onChange={set("up_flow")} />
        <span className="muted apart">Consumers</span>
        <Hops name="Hops to consumers" none value={settings.down} onChange={set("down")} />
        <FilterSwitch name="Follow filters to consumers" flow={settings.down_flow} onChange={set("down_flow")} />
        <span className="muted apart">Columns</span>
        <select aria-label="Columns" value={route.rows ?? ""} onChange={(event) => set("rows")(event.target.value)}>
          <option value="">First few</option>
          <option value="all">All involved</option>
          <option value="none">None</option>
        </select>
        <ScriptSwitch kinds={data?.cards.map(({ item }) => item.kind)} />
        <PlumbingSwitch gaps={data?.gaps} />
        {!!data?.gaps.length && (
          <Link className="chip warn last" to={changed({ select: "gaps", wire: "", card: "" })}>
            <Icon shape="warning" /> {counted(data.gaps.length, "gap")} on the way
          </Link>
        )}
      </div>
      <Problem error={error ?? linking.error} />
      {data && !stale && <Omissions diagram={data} settings={settings} />}
      <div className={stale ? "drawing stale" : "drawing"} aria-busy={stale}>
        {data && (
          <ReactFlowProvider key={data.subject.id}>
            <Canvas diagram={data} onLink={link} />
          </ReactFlowProvider>
        )}
      </div>
    </>
  );
}

/** What the canvas leaves out is always said, so that an empty side never reads as "nothing depends on this". */
function Omissions({ diagram, settings }: { diagram: Diagram; settings: ReturnType<typeof settingsOf> }) {
  const { hidden_sources, hidden_consumers, cards, wires, subject, cut_short } = diagram;
  const { up, down, up_flow, down_flow, plumbing, scripts } = settings;
  const hidden = hidden_sources + hidden_consumers;
  const filtered = down_flow === "value" ? diagram.filtered_consumers : 0;
  const among = (count: number) => (count && !cut_short ? `, with the ${counted(count, "hidden object")}` : "");
  return (
    <>
      {!wires.length && !hidden && !filtered && up !== "0" && down !== "0" && (
        <p className="notice">No flow leads to or from this in what has been harvested.</p>
      )}
      {(hidden > 0 || cut_short) && (
        <p className="notice">
          Only the nearest {counted(cards.length, "object")} are drawn
          {cut_short && ", and the flows go on beyond those"}.{" "}
          {(hidden_sources > 0 || cut_short) && (
            <Link to={{ node: subject.id, view: "provenance", depth: up, flow: up_flow, plumbing, scripts }}>
              List all sources{among(hidden_sources)}.
            </Link>
          )}{" "}
          {(hidden_consumers > 0 || cut_short) && (
            <Link to={{ node: subject.id, view: "impact", depth: down, plumbing, scripts }}>
              List all consumers{among(hidden_consumers)}.
            </Link>
          )}
        </p>
      )}
      {filtered > 0 && (
        <p className="notice calm">
          Through joins and conditions, this also decides the rows of{" "}
          {filtered > MAX_COUNTED ? `${MAX_COUNTED + 1} or more objects` : counted(filtered, "object")}.{" "}
          <Link to={changed({ down_flow: "all" })}>Draw that too</Link> or{" "}
          <Link to={{ node: subject.id, view: "impact" }}>list the whole impact</Link>.
        </p>
      )}
      <Rejected count={diagram.rejected} />
    </>
  );
}
