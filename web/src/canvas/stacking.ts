// Around a much-used object, closed neighbours of one kind and place become the rows of one card.
import type { Card, Diagram, Wire } from "../types";
import type { Folded } from "./folding";

const CROWD = 8;
const MEMBERS_A_SIDE = 20;
const FEWEST_MEMBERS = 4;
const PREFIX = "stack:";

export interface Stack {
  members: Card[];
  shown: Card[];
  /** Whether objects on its side are hidden, so that there may be more like these. */
  partial: boolean;
}

export const isStack = (id: string) => id.startsWith(PREFIX);

export function stacked(cards: Folded[], diagram: Diagram, opened: ReadonlySet<string>): Folded[] {
  const apart = standingApart(cards, diagram.wires);
  const leaves = cards.filter(({ card, rows }) => card.depth && !rows.length && !apart.has(card.item.id));
  const crowded = [...Map.groupBy(leaves, ({ card }) => card.depth).values()].filter((side) => side.length > CROWD);
  const closed = crowded.flat().filter(({ card }) => !opened.has(card.item.id));
  const groups = [...Map.groupBy(closed, ({ card }) => keyOf(card))].filter(([, group]) => group.length > 1);
  const gathered = new Set(groups.flatMap(([, group]) => group));
  const sides = Map.groupBy(groups, ([, group]) => group[0]?.card.depth).values();
  const stacks = [...sides].flatMap((side) => {
    const room = Math.max(FEWEST_MEMBERS, Math.floor(MEMBERS_A_SIDE / side.length));
    return side.map(([id, group]) => stackOf(id, group, room, opened.has(id), diagram));
  });
  return [...cards.filter((one) => !gathered.has(one)), ...stacks];
}

const keyOf = ({ depth, item }: Card) => PREFIX + [depth, item.kind, item.env, item.server, item.database].join();

/** Those that are joined to more than the subject, or by a line that must be seen: a guess, or a person's. */
function standingApart(cards: Folded[], wires: Wire[]): Set<string> {
  const holders = new Map(cards.flatMap(({ card }) => [card.item, ...card.rows].map(({ id }) => [id, card] as const)));
  const apart = new Set<string>();
  for (const { source, target, guessed, manual } of wires) {
    const [from, to] = [holders.get(source), holders.get(target)];
    if (from && to && (guessed || manual || (from !== to && from.depth && to.depth)))
      apart.add(from.item.id).add(to.item.id);
  }
  return apart;
}

function stackOf(id: string, group: Folded[], room: number, open: boolean, diagram: Diagram): Folded {
  const members = group.map(({ card }) => card);
  const first = members[0] as Card;
  const foot = members.length > room + 1;
  const shown = foot && !open ? members.slice(0, room) : members;
  const card = {
    item: { ...first.item, id, status: "declared" },
    depth: first.depth,
    rows: [],
    gaps: [...new Set(members.flatMap(({ gaps }) => gaps))],
    more_sources: members.some((member) => member.more_sources),
    more_consumers: members.some((member) => member.more_consumers),
  };
  const partial = (first.depth < 0 ? diagram.hidden_sources : diagram.hidden_consumers) > 0;
  return {
    card,
    rows: [],
    folded: members.length - shown.length,
    foot,
    finder: false,
    stack: { members, shown, partial },
  };
}
