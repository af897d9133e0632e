// The page of one object or column: its lineage, its lists and its details.
import { useState } from "react";
import { useAnswer } from "../api";
import { Lineage } from "../canvas/Lineage";
import { KindIcon } from "../icons";
import { Panel } from "../panels/Panel";
import { IconButton, Problem, useTitle } from "../parts";
import { Link, useRoute } from "../route";
import type { Details, Item } from "../types";
import { kindOf, nounOf, objectName, shortName, title } from "../words";
import { Contents } from "./Contents";
import { Reach } from "./Reach";

function tabsOf(item: Item): Record<string, string> {
  const lists = { impact: "Impact", provenance: "Provenance" };
  if (item.kind === "place") return { contents: "Contents", ...lists };
  return { lineage: "Lineage", ...lists, ...(item.column ? {} : { contents: "Contents" }) };
}

export function Subject({ node }: { node: string }) {
  const route = useRoute();
  const { data, error } = useAnswer<Details>("node", { node });
  const [detailed, setDetailed] = useState(innerWidth >= 1000);
  useTitle(data ? title(data.item) : "");
  if (!data)
    return (
      <div className="page">{error ? <Unknown node={node} error={error} /> : <p className="loading">Loading…</p>}</div>
    );
  const { item, ancestors } = data;
  const tabs = tabsOf(item);
  const view = route.view && route.view in tabs ? route.view : Object.keys(tabs)[0];
  return (
    <div className="subject">
      <div className="stage">
        <header>
          <div className="naming">
            <nav className="crumbs" aria-label="Belongs to">
              {[item.env, item.server === item.database ? "" : item.server].filter(Boolean).map((name) => (
                <span key={name}>{name}</span>
              ))}
              {ancestors.map((above, level) => (
                <Link key={above.id} to={{ node: above.id }}>
                  {level > 1 ? above.object : objectName(above)}
                </Link>
              ))}
            </nav>
            <h1>
              <KindIcon kind={kindOf(item)} />
              <span className="cut">{ancestors.length === 1 ? title(item) : shortName(item)}</span>
              {item.kind !== "place" && <span className="chip">{nounOf(item)}</span>}
            </h1>
          </div>
          <nav className="tabs" aria-label="Answers">
            {Object.entries(tabs).map(([tab, name]) => (
              <Link key={tab} to={{ node, view: tab }} aria-current={tab === view ? "page" : undefined}>
                {name}
              </Link>
            ))}
          </nav>
          <IconButton shape="right" label="Show details" pressed={detailed} onClick={() => setDetailed(!detailed)} />
        </header>
        {view === "lineage" && <Lineage subject={item} />}
        {(view === "impact" || view === "provenance") && <Reach subject={item} direction={view} />}
        {view === "contents" && <Contents key={item.id} subject={item} />}
      </div>
      {(detailed || route.wire || route.select) && <Panel subject={data} />}
    </div>
  );
}

function Unknown({ node, error }: { node: string; error: Error }) {
  const { as_of } = useRoute();
  return (
    <>
      <h1>This cannot be shown</h1>
      <Problem error={error} />
      <p className="buttons">
        {!/^\d+$/.test(node) && (
          <Link className="chip" to={{ view: "search", text: node }}>
            Search for it
          </Link>
        )}
        {as_of && (
          <Link className="chip" to={{ node, as_of: "" }}>
            Look for it today
          </Link>
        )}
        <Link className="chip" to={{ view: "scans" }}>
          See what has changed
        </Link>
      </p>
    </>
  );
}
