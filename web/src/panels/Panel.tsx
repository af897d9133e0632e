// The right-hand panel: the subject's details, or whatever has been clicked on the canvas.
import { type ReactNode, useEffect } from "react";
import { useAnswer } from "../api";
import { useDiagram } from "../canvas/Lineage";
import { Gaps } from "../Gaps";
import { IconButton, ItemLink, Loaded } from "../parts";
import { changed, go, useRoute } from "../route";
import type { Details, Item } from "../types";
import { DetailsPanel } from "./DetailsPanel";
import { FlowPanel } from "./FlowPanel";

export function Panel({ subject }: { subject: Details }) {
  const { wire, select, card } = useRoute();
  const [source = "", target = ""] = wire?.split("-") ?? [];
  return (
    <aside className="panel" aria-label="Details" key={wire ?? select ?? subject.item.id}>
      {wire ? (
        <Closable title="How it flows">
          <FlowPanel source={source} target={target} />
        </Closable>
      ) : select === "gaps" ? (
        <Closable title="Gaps on the way">
          <GapsOnTheWay subject={subject.item} card={card} />
        </Closable>
      ) : select ? (
        <Selected node={select} />
      ) : (
        <DetailsPanel details={subject} />
      )}
    </aside>
  );
}

const close = () => go(changed({ wire: "", select: "", card: "" }), true);

function Closable({ title, children }: { title: ReactNode; children: ReactNode }) {
  useEffect(() => {
    function onKey(event: KeyboardEvent) {
      if (event.key === "Escape" && !(event.target as Element).closest("form, .search")) close();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
  return (
    <>
      <header>
        <h2>{title}</h2>
        <IconButton shape="close" label="Close" onClick={close} />
      </header>
      {children}
    </>
  );
}

function Selected({ node }: { node: string }) {
  const details = useAnswer<Details>("node", { node });
  return (
    <Loaded answer={details}>
      {(data) => (
        <Closable title={<ItemLink item={data.item} />}>
          <DetailsPanel details={data} />
        </Closable>
      )}
    </Loaded>
  );
}

function GapsOnTheWay({ subject, card }: { subject: Item; card?: string }) {
  return (
    <Loaded answer={useDiagram(subject)}>
      {({ gaps, cards }) => {
        const own = cards.find(({ item }) => item.id === card)?.gaps;
        return (
          <section>
            <Gaps gaps={gaps.filter((_, position) => !own || own.includes(position))} />
          </section>
        );
      }}
    </Loaded>
  );
}
