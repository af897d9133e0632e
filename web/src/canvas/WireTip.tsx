// While the pointer rests on a line: its expression and its process.
import { useAnswer } from "../api";
import { KindIcon } from "../icons";
import { Expression } from "../panels/SourceText";
import { useSettled } from "../parts";
import type { Flow, Page } from "../types";
import { counted, shortName, title } from "../words";

export interface Hover {
  wire: string;
  x: number;
  y: number;
}

const WIDTH = 380;

export function WireTip({ hover: { wire, x, y } }: { hover: Hover }) {
  const [source, target] = useSettled(wire, "").split("-");
  const { data } = useAnswer<Page<Flow>>(source ? "flows" : null, { source, target, limit: "1" });
  const flow = data?.items[0];
  if (!flow) return null;
  const upright = y < innerHeight / 2 ? { top: y + 16 } : { bottom: innerHeight - y + 12 };
  return (
    <div className="wire-tip" role="tooltip" style={{ left: Math.min(x + 8, innerWidth - WIDTH), ...upright }}>
      <b>
        {shortName(flow.source)} → {shortName(flow.target)}
      </b>
      {flow.expression && <Expression text={flow.expression} />}
      {flow.process && (
        <span className="item-link">
          <KindIcon kind={flow.process.kind} /> {title(flow.process)}
        </span>
      )}
      <small>Click for {data.total > 1 ? `all ${counted(data.total, "flow")}` : "its steps and source text"}.</small>
    </div>
  );
}
