import { ViewportPortal } from "@xyflow/react";
import { memo } from "react";
import { changed, go } from "../route";
import type { Route } from "./layout";
import { isStack } from "./stacking";
import type { Hover } from "./WireTip";

export const styleOf = (wire: { flow: string; manual: boolean; guessed: boolean }) =>
  wire.manual ? "manual" : wire.guessed ? "guessed" : wire.flow;

/** As the address names it. */
export const wireOf = ({ source, target }: Route) => `${source}-${target}`;

interface Props {
  routes: Route[];
  names: Map<string, string>;
  selected?: string;
  /** While the pointer is on a row: the strands that lead to and from it. */
  lit?: Route[];
  onHover: (hover?: Hover) => void;
}

export function Wires({ routes, names, selected, lit, onHover }: Props) {
  return (
    <ViewportPortal>
      <svg className={lit ? "wires dimmed" : "wires"} aria-label="Flows">
        {routes.map((route) => (
          <WirePath
            key={route.key}
            route={route}
            name={`${styleOf(route)} flow from ${names.get(route.source)} to ${names.get(route.target)}`}
            selected={selected === wireOf(route)}
            onHover={onHover}
          />
        ))}
      </svg>
      <svg className="wires lit" aria-hidden="true">
        {lit?.map((route) => (
          <g key={route.key} className={`wire ${styleOf(route)}`}>
            <Stroke route={route} />
          </g>
        ))}
      </svg>
    </ViewportPortal>
  );
}

type PathProps = Pick<Props, "onHover"> & { route: Route; name: string; selected: boolean };

const WirePath = memo(function WirePath({ route, name, selected, onHover }: PathProps) {
  const faint = route.from.at === "foot" || route.to.at === "foot";
  const wire = wireOf(route);
  const open = () => go(changed({ wire, select: "" }), true);
  if (isStack(route.source) || isStack(route.target))
    return (
      <g className={`wire bundle ${styleOf(route)}`}>
        <Stroke route={route} />
      </g>
    );
  return (
    // biome-ignore lint/a11y/useSemanticElements: SVG has no button element
    <g
      className={`wire nopan ${styleOf(route)}${selected ? " selected" : ""}${faint ? " faint" : ""}`}
      role="button"
      tabIndex={0}
      aria-label={name}
      onClick={open}
      onPointerEnter={({ clientX: x, clientY: y }) => onHover({ wire, x, y })}
      onPointerLeave={() => onHover()}
      onKeyDown={(event) => ["Enter", " "].includes(event.key) && open()}
    >
      <path className="reach" d={route.path} />
      <Stroke route={route} />
    </g>
  );
});

function Stroke({ route }: { route: Route }) {
  const { x, y, heading } = route.tip;
  return (
    <>
      <path className="stroke" d={route.path} />
      {!route.stub && <path className="tip" d={`M${x},${y}l${-7 * heading},-3.5v7z`} />}
      {route.computed && <Computed x={x - 17 * heading} y={y} />}
    </>
  );
}

function Computed({ x, y }: { x: number; y: number }) {
  return (
    <g className="computed" transform={`translate(${x},${y})`}>
      <circle r={7} />
      <path d="M2.5,-4Q0,-4.5 0,-2V2Q0,4.5 -2.5,4M-2.2,-.8H2.4" />
    </g>
  );
}

const MEANINGS = {
  value: "The value is copied or computed from the source",
  filter: "The source decides which rows there are",
  manual: "A person drew this link",
  guessed: "Matched by name, because the step could not be read",
  use: "A process reads, writes or calls it",
};

const LABELS: Record<string, string> = { manual: "drawn by a person", use: "reads, writes or calls" };

/** Only of the lines that are drawn. */
export function Legend({ routes }: { routes: Route[] }) {
  const drawn = new Set(routes.map(styleOf));
  if (!drawn.size) return null;
  return (
    <div className="legend">
      {Object.entries(MEANINGS)
        .filter(([style]) => drawn.has(style))
        .map(([style, meaning]) => (
          <span key={style} title={meaning}>
            <svg className={`wire ${style}`} viewBox="0 0 24 8" aria-hidden="true">
              <path className="stroke" d="M1,4H23" />
            </svg>
            {LABELS[style] ?? style}
          </span>
        ))}
      {routes.some((route) => route.stub) && (
        <span title="Point at the column to see them, or click it to trace it">
          <svg className="wire" viewBox="0 0 24 8" aria-hidden="true">
            <path className="stroke" d="M1,1c12,0 18,1 22,7" opacity={0.5} />
          </svg>
          also to folded rows
        </span>
      )}
      {routes.some((route) => route.computed) && (
        <span title="Point at the line, or click it, to read the expression">
          <svg className="wire mark" viewBox="-8 -8 16 16" aria-hidden="true">
            <Computed x={0} y={0} />
          </svg>
          expression
        </span>
      )}
    </div>
  );
}
