import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { createContext, useContext } from "react";
import { familyOf, Icon, KindIcon } from "../icons";
import { useEditing } from "../parts";
import { changed, go, Link } from "../route";
import type { Card, Row } from "../types";
import { counted, nounOf, number, objectName } from "../words";
import type { Box } from "./layout";
import { BUTTON, fitted, nameWidth, noteWidth, ROW_PADDING, TYPE_GAP } from "./sizing";

export type CardNodeType = Node<{ box: Box }, "card">;

export interface Controls {
  subject: string;
  selected?: string;
  lit?: Set<string>;
  opened: ReadonlySet<string>;
  point: (row?: string) => void;
  /** Opens or closes a card, while it or the card that it comes `from` stays in place. */
  toggle: (card: string, from?: string) => void;
  find: (card: string, text: string) => void;
  extend: (side: "up" | "down", hops: number) => void;
}

export const CanvasControls = createContext<Controls | null>(null);
const useControls = () => useContext(CanvasControls) as Controls;

export function CardNode({ data: { box } }: NodeProps<CardNodeType>) {
  const { selected, opened, toggle, find, extend } = useControls();
  const { card, stack, heading } = box;
  const { item, depth, gaps } = card;
  const name = stack ? heading.name : objectName(item);
  const classes = [
    "card",
    `${familyOf(item.kind)}-kind`,
    item.status,
    stack && "stack",
    !depth && "own",
    selected === item.id && "selected",
  ];
  const further = (side: "up" | "down", what: string) => (
    <button
      type="button"
      className={`further ${side}`}
      title={`Show more ${what}`}
      onClick={() => extend(side, Math.abs(depth) + 1)}
    >
      <Icon shape="plus" />
    </button>
  );
  return (
    <section className={classes.filter(Boolean).join(" ")} aria-label={stack ? name : `${item.kind} ${name}`}>
      <Head box={box} />
      {gaps.length > 0 && (
        <button
          type="button"
          className="gap-mark"
          onClick={() => go(changed({ select: "gaps", wire: "", card: item.id }), true)}
        >
          <Icon shape="warning" /> {counted(gaps.length, "gap")}
        </button>
      )}
      {box.folded > 0 && !box.rows.length && !stack && (
        <button
          type="button"
          className="unfold"
          aria-label={`Show ${footText(box)}`}
          title={`Show ${footText(box)}`}
          onClick={() => toggle(item.id)}
        >
          {number(box.folded)} <Icon shape="chevron" />
        </button>
      )}
      {box.card.more_sources && further("up", "sources")}
      {box.card.more_consumers && further("down", "consumers")}
      {box.finder && (
        <input
          className="finder nopan"
          aria-label={`Find a column of ${name}`}
          placeholder={`Find among ${counted(card.rows.length, "column")}`}
          onChange={(event) => find(item.id, event.target.value)}
        />
      )}
      {(stack || box.rows.length > 0) && (
        <div className="rows">
          {box.rows.map((row) => (
            <ColumnRow key={row.id} row={row} box={box} />
          ))}
          {stack?.shown.map((member) => (
            <MemberRow key={member.item.id} member={member} box={box} />
          ))}
          {box.foot && (
            <button type="button" className="row foot" onClick={() => toggle(item.id)}>
              {opened.has(item.id) ? "Show fewer" : footText(box)}
            </button>
          )}
        </div>
      )}
    </section>
  );
}

function Head({ box: { card, stack, heading } }: { box: Box }) {
  const { item } = card;
  const text = (
    <>
      <KindIcon kind={item.kind} />
      <span>
        <b className="cut">{heading.name}</b>
        <small className="cut">{heading.note}</small>
      </span>
    </>
  );
  if (stack) return <div className="head">{text}</div>;
  return (
    <button
      type="button"
      className="head"
      title={`${nounOf(item)} ${item.name}\nClick for its details. Double-click to go to it.`}
      onClick={() => go(changed({ select: item.id, wire: "" }), true)}
      onDoubleClick={() => go({ node: item.id })}
    >
      {text}
    </button>
  );
}

function MemberRow({ member: { item, rows, gaps }, box }: { member: Card; box: Box }) {
  const { lit, toggle } = useControls();
  const name = objectName(item);
  const drawAlone = `Draw ${name} by itself`;
  return (
    <div className={[item, ...rows].some(({ id }) => lit?.has(id)) ? "row member lit" : "row member"}>
      <Link to={{ node: item.id }} title={item.name} draggable={false}>
        <span className="cut">{fitted(name, box.width - ROW_PADDING - BUTTON)}</span>
        {gaps.length > 0 && <Icon shape="warning" className="warning" />}
      </Link>
      <button type="button" title={drawAlone} aria-label={drawAlone} onClick={() => toggle(item.id, box.card.item.id)}>
        {rows.length > 0 && number(rows.length)} <Icon shape="chevron" />
      </button>
    </div>
  );
}

const typeFits = ({ name, type }: Row, width: number) =>
  ROW_PADDING + nameWidth(name) + TYPE_GAP + noteWidth(type) <= width;

function footText({ card, rows, folded, stack }: Box): string {
  if (stack) return `${number(folded)} more`;
  const shown = new Set(rows);
  const filtered = card.rows.every((row) => shown.has(row) || row.flow !== "value");
  return (rows.length ? `${number(folded)} more` : counted(folded, "column")) + (filtered ? " via filters" : "");
}

function ColumnRow({ row, box: { width, compact } }: { row: Row; box: Box }) {
  const { subject, lit, point } = useControls();
  const editing = useEditing();
  const classes = ["row", row.flow, row.id === subject && "traced", lit?.has(row.id) && "lit"];
  return (
    <div className={classes.filter(Boolean).join(" ")}>
      <Link
        to={{ node: row.id }}
        title={`${row.name} ${row.type}\nClick to trace it from end to end.`}
        draggable={false}
        onPointerEnter={() => point(row.id)}
        onPointerLeave={() => point()}
        onFocus={() => point(row.id)}
        onBlur={() => point()}
      >
        <span className="cut">{fitted(row.name, width - ROW_PADDING)}</span>
        {!compact && typeFits(row, width) && <small>{row.type}</small>}
      </Link>
      {editing && <Handle type="target" id={row.id} position={Position.Left} />}
      {editing && (
        <Handle type="source" id={row.id} position={Position.Right} title="Drag to a column to draw a missing link" />
      )}
    </div>
  );
}
