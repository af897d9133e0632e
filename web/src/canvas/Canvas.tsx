import { Background, type Connection, MiniMap, ReactFlow, useReactFlow } from "@xyflow/react";
import { useMemo, useState } from "react";
import { IconButton } from "../parts";
import { changed, go, useRoute } from "../route";
import type { Diagram, Wire } from "../types";
import { title } from "../words";
import { CanvasControls, CardNode, type CardNodeType, type Controls } from "./CardNode";
import { fold, follow, strands } from "./folding";
import { useFraming } from "./framing";
import { arrange } from "./layout";
import { Legend, Wires, wireOf } from "./Wires";
import { type Hover, WireTip } from "./WireTip";

const NODE_TYPES = { card: CardNode };
const MAP_SIZE = { width: 140, height: 104 };
const mapClass = (node: CardNodeType) => (node.data.box.card.depth ? "" : "own");

export function Canvas({ diagram, onLink }: { diagram: Diagram; onLink: (source: string, target: string) => void }) {
  const route = useRoute();
  const [opened, setOpened] = useState<ReadonlySet<string>>(new Set());
  const [found, setFound] = useState<Record<string, string>>({});
  const [pointed, point] = useState<string>();
  const [hover, setHover] = useState<Hover>();
  const { boxes, routes, routed } = useMemo(() => {
    const cards = fold(diagram, { rows: route.rows, opened, found });
    const bundles = strands(diagram.wires, cards, true);
    const { boxes, routed } = arrange(cards, bundles);
    return { boxes, routed, routes: bundles.map(routed) };
  }, [diagram, route.rows, opened, found]);
  const nodes = useMemo(
    () =>
      boxes.map((box): CardNodeType => {
        const size = { width: box.width, height: box.height };
        return {
          id: box.card.item.id,
          type: "card",
          position: { x: box.x, y: box.y },
          data: { box },
          ...size,
          measured: size,
        };
      }),
    [boxes],
  );
  const names = useMemo(() => namesOf(diagram), [diagram]);
  const path = useMemo(() => (pointed ? pathThrough(pointed, diagram.wires) : undefined), [pointed, diagram]);
  const { frame, holdStill, overflowing } = useFraming(nodes, route.rows);
  const flow = useReactFlow();

  const controls: Controls = {
    subject: diagram.subject.id,
    selected: route.select,
    lit: path?.rows,
    opened,
    point,
    toggle(card, from = card) {
      holdStill(from);
      setOpened(new Set(opened.has(card) ? [...opened].filter((other) => other !== card) : [...opened, card]));
    },
    find(card, text) {
      holdStill(card);
      setFound({ ...found, [card]: text });
    },
    extend: (side, hops) => go(changed({ [side]: `${hops}` }), true),
  };
  function connect({ sourceHandle, targetHandle }: Connection) {
    if (sourceHandle && targetHandle && sourceHandle !== targetHandle) onLink(sourceHandle, targetHandle);
  }

  return (
    <div className="canvas" ref={frame}>
      <CanvasControls value={controls}>
        <ReactFlow
          nodes={nodes}
          nodeTypes={NODE_TYPES}
          nodesDraggable={false}
          nodesFocusable={false}
          elementsSelectable={false}
          zoomOnDoubleClick={false}
          connectOnClick={false}
          panOnScroll
          minZoom={0.05}
          maxZoom={1.6}
          panActivationKeyCode={null}
          onConnect={connect}
          onMoveStart={() => setHover(undefined)}
          onPaneClick={() => go(changed({ wire: "", select: "", card: "" }), true)}
        >
          <Background gap={20} />
          {overflowing && <MiniMap pannable style={MAP_SIZE} ariaLabel="The whole drawing" nodeClassName={mapClass} />}
          <Wires
            routes={routes}
            names={names}
            selected={route.wire}
            onHover={setHover}
            lit={path && strands(path.wires, boxes, false).map(routed)}
          />
        </ReactFlow>
      </CanvasControls>
      {hover && hover.wire !== route.wire && routes.some((one) => wireOf(one) === hover.wire) && (
        <WireTip key={hover.wire} hover={hover} />
      )}
      <div className="corner">
        <div className="zoom">
          <IconButton shape="minus" label="Zoom out" onClick={() => flow.zoomOut()} />
          <IconButton shape="plus" label="Zoom in" onClick={() => flow.zoomIn()} />
          <IconButton shape="fit" label="Fit everything" onClick={() => flow.fitView({ maxZoom: 1 })} />
        </div>
        <Legend routes={routes} />
      </div>
    </div>
  );
}

function namesOf({ cards }: Diagram): Map<string, string> {
  const names = new Map<string, string>();
  for (const { item, rows } of cards) {
    names.set(item.id, title(item));
    for (const row of rows) names.set(row.id, `${title(item)}.${row.name}`);
  }
  return names;
}

/** The rows and wires upstream and downstream of a row. */
function pathThrough(row: string, all: Wire[]) {
  const below = follow(all, [row], "source", "target");
  const above = follow(all, [row], "target", "source");
  const wires = all.filter(({ source, target }) => below.has(source) || above.has(target));
  return { rows: new Set([...below, ...above]), wires };
}
