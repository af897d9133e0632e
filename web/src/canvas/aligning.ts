// Dagre knows cards, not their rows. This moves things up and down within their lanes until wires run level.

/** A card, or the place where a wire crosses a lane. */
export interface Slot {
  lane: number;
  y: number;
  height: number;
  /** The room that it wants above and below. */
  margin: number;
  pulls: Pull[];
}

/** A wire that runs level when its slot's top is `offset` below that of `other`. */
interface Pull {
  other: Slot;
  offset: number;
  weight: number;
}

const LAST_SWEEP = 4;

/** Join two slots at these distances from their tops. */
export function tie(one: Slot, oneLevel: number, other: Slot, otherLevel: number, weight: number) {
  one.pulls.push({ other, offset: otherLevel - oneLevel, weight });
  other.pulls.push({ other: one, offset: oneLevel - otherLevel, weight });
}

/** Works outwards from the subject's lane, by all neighbours, but first and last by the inner ones alone. */
export function align(slots: Slot[], centre: number) {
  const distance = (lane: number) => Math.abs(lane - centre);
  const lanes = [...Map.groupBy(slots, (slot) => slot.lane)].sort(([one], [other]) => distance(one) - distance(other));
  for (let sweep = 0; sweep <= LAST_SWEEP; sweep++) {
    for (const [lane, members] of lanes) {
      const counts = (pull: Pull) => (sweep > 0 && sweep < LAST_SWEEP) || distance(pull.other.lane) < distance(lane);
      stack(members.map((slot) => wish(slot, slot.pulls.filter(counts))));
    }
  }
}

interface Wish {
  slot: Slot;
  y: number;
  weight: number;
}

/** The weighted median, at which the most wires run level. Their mean would leave them all aslant. */
function wish(slot: Slot, pulls: Pull[]): Wish {
  const levels = pulls.map(({ other, offset, weight }) => ({ y: other.y + offset, weight })).sort((a, b) => a.y - b.y);
  const total = levels.reduce((sum, level) => sum + level.weight, 0);
  const weight = total ** 3; // so that a lightly tied neighbour gives way altogether
  let passed = 0;
  for (const [position, level] of levels.entries()) {
    passed += level.weight;
    const balanced = Math.abs(passed - total / 2) < 1e-6;
    if (balanced) return { slot, y: (level.y + (levels[position + 1] ?? level).y) / 2, weight };
    if (passed > total / 2) return { slot, y: level.y, weight };
  }
  return { slot, y: slot.y, weight: 1e-6 };
}

/** As near to their wishes as they can be without overlap: those that collide move as one block. */
function stack(wishes: Wish[]) {
  wishes.sort((one, other) => one.y + one.slot.height / 2 - (other.y + other.slot.height / 2));
  const blocks: { slots: Slot[]; top: number; height: number; weight: number }[] = [];
  for (const { slot, y, weight } of wishes) {
    let block = { slots: [slot], top: y - slot.margin, height: slot.height + 2 * slot.margin, weight };
    for (let above = blocks.at(-1); above && above.top + above.height > block.top; above = blocks.at(-1)) {
      blocks.pop();
      const weight = above.weight + block.weight;
      const top = (above.top * above.weight + (block.top - above.height) * block.weight) / weight;
      block = { slots: [...above.slots, ...block.slots], top, height: above.height + block.height, weight };
    }
    blocks.push(block);
  }
  for (let { slots, top } of blocks) {
    for (const slot of slots) {
      slot.y = Math.round(top + slot.margin);
      top += slot.height + 2 * slot.margin;
    }
  }
}
