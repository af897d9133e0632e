import { useReactFlow, useUpdateNodeInternals, type Viewport } from "@xyflow/react";
import { useCallback, useEffect, useLayoutEffect, useRef, useState } from "react";
import type { CardNodeType } from "./CardNode";
import type { Box } from "./layout";

const MARGIN = 24;
const LEGEND = 36;
const READABLE = 0.6;

/** Everything, if it can still be read; otherwise as much as fits around the subject. */
function firstView(boxes: Box[], frame: { width: number; height: number }) {
  const extent = (of: Box[]) => ({
    x: [Math.min(...of.map((box) => box.x)), Math.max(...of.map((box) => box.x + box.width))] as const,
    y: [Math.min(...of.map((box) => box.y)), Math.max(...of.map((box) => box.y + box.height))] as const,
  });
  const all = extent(boxes);
  const own = extent(boxes.filter((box) => box.card.depth === 0));
  const room = { x: frame.width - 2 * MARGIN, y: frame.height - 2 * MARGIN - LEGEND };
  const fitting = Math.min(room.x / (all.x[1] - all.x[0]), room.y / (all.y[1] - all.y[0]));
  const zoom = fitting >= READABLE ? Math.min(1.1, fitting) : 0.8;
  function offset(axis: "x" | "y") {
    const [start, end] = all[axis];
    const visible = room[axis] / zoom;
    if (end - start <= visible + 1) return MARGIN + (room[axis] - (start + end) * zoom) / 2;
    const centred = Math.min(own[axis][0], (own[axis][0] + own[axis][1] - visible) / 2);
    return MARGIN - Math.max(start, Math.min(end - visible, centred)) * zoom;
  }
  return { viewport: { x: offset("x"), y: offset("y"), zoom }, fits: fitting >= READABLE };
}

/** Frames new cards. When one card is folded or unfolded, it stays where it is and the others move. */
export function useFraming(nodes: CardNodeType[], mode?: string) {
  const flow = useReactFlow();
  const remeasure = useUpdateNodeInternals();
  const frame = useRef<HTMLDivElement>(null);
  const held = useRef<CardNodeType>(undefined);
  const framed = useRef("");
  const [overflowing, setOverflowing] = useState(false);

  const chosen = useRef<Viewport>(undefined);

  const reframe = useCallback(() => {
    if (!frame.current) return;
    const boxes = nodes.map((node) => node.data.box);
    const { viewport, fits } = firstView(boxes, frame.current.getBoundingClientRect());
    flow.setViewport(viewport);
    chosen.current = viewport;
    setOverflowing(!fits);
  }, [nodes, flow]);

  useLayoutEffect(() => {
    if (!frame.current || !flow.viewportInitialized) return;
    const before = held.current;
    const after = nodes.find((node) => node.id === before?.id);
    const content = [mode, ...nodes.map((node) => node.id)].join();
    if (before && after) {
      const { x, y, zoom } = flow.getViewport();
      const moved = (axis: "x" | "y") => (before.position[axis] - after.position[axis]) * zoom;
      flow.setViewport({ x: x + moved("x"), y: y + moved("y"), zoom });
      chosen.current = undefined;
    } else if (content !== framed.current) reframe();
    held.current = undefined;
    framed.current = content;
  }, [nodes, mode, flow, reframe]);

  // The drawing follows the size of its frame, until somebody moves it.
  useEffect(() => {
    let width = frame.current?.clientWidth;
    const observer = new ResizeObserver(() => {
      const [now, then] = [flow.getViewport(), chosen.current];
      const unmoved = now.x === then?.x && now.y === then.y && now.zoom === then.zoom;
      if (unmoved && width !== frame.current?.clientWidth) reframe();
      width = frame.current?.clientWidth;
    });
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, [flow, reframe]);

  useEffect(() => remeasure(nodes.map((node) => node.id)), [nodes, remeasure]);

  // Tabbing to something outside the frame brings it in.
  useEffect(() => {
    const element = frame.current;
    function reveal({ target }: FocusEvent) {
      if (!element || !(target instanceof Element) || !target.matches(".react-flow__viewport :focus-visible")) return;
      element.querySelector(".react-flow")?.scrollTo(0, 0);
      const [inner, outer] = [target.getBoundingClientRect(), element.getBoundingClientRect()];
      const shift = (from: "left" | "top", to: "right" | "bottom") =>
        Math.max(0, outer[from] + 40 - inner[from]) || Math.min(0, outer[to] - 60 - inner[to]);
      const { x, y, zoom } = flow.getViewport();
      flow.setViewport({ x: x + shift("left", "right"), y: y + shift("top", "bottom"), zoom });
    }
    element?.addEventListener("focusin", reveal);
    return () => element?.removeEventListener("focusin", reveal);
  }, [flow]);

  function holdStill(card: string) {
    held.current = nodes.find((node) => node.id === card);
  }
  return { frame, holdStill, overflowing };
}
