// Extra sections that the server collects from its providers: facts, a table and small charts.
import { Icon } from "../icons";
import { Facts } from "../parts";
import type { Section, Series } from "../types";
import { number } from "../words";

export function ExtraSection({ section }: { section: Section }) {
  const { title, facts, table, series, alert } = section;
  return (
    <section className={alert ? "alert" : undefined}>
      <h3>
        {alert && <Icon shape="warning" />} {title}
      </h3>
      <Facts facts={Object.entries(facts)} />
      {series.map((one) => one.points.length > 0 && <Chart key={one.label} series={one} />)}
      {table && <Cells {...table} />}
    </section>
  );
}

function Cells({ columns, rows }: NonNullable<Section["table"]>) {
  const filled = [...columns.entries()].filter(([position]) => rows.some((row) => row[position]));
  return (
    <div className="scrolls">
      <table>
        <thead>
          <tr>
            {filled.map(([, column]) => (
              <th key={column}>{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {[...rows.entries()].map(([line, row]) => (
            <tr key={line}>
              {filled.map(([position, column]) => (
                <td key={column} className={row[position] === "failed" ? "bad" : undefined}>
                  {row[position]}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

const [WIDTH, HEIGHT] = [320, 64];

function Chart({ series }: { series: Series }) {
  const values = series.points.map(([, value]) => value);
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const level = (value: number) => HEIGHT - 4 - ((value - low) / (high - low || 1)) * (HEIGHT - 8);
  const step = WIDTH / values.length;
  const bar = Math.min(28, step * 0.75);
  const marks = series.points.map(([name, value], position) => ({
    x: (position + 0.5) * step,
    y: level(value),
    text: `${name}: ${number(value)}`,
  }));
  return (
    <figure className="chart">
      <figcaption>
        {series.label} <small>up to {number(high)}</small>
      </figcaption>
      <svg viewBox={`0 0 ${WIDTH} ${HEIGHT}`} role="img" aria-label={marks.map(({ text }) => text).join(", ")}>
        <path className="axis" d={`M0,${level(0)}H${WIDTH}`} />
        {series.style === "line" && <polyline points={marks.map(({ x, y }) => `${x},${y}`).join(" ")} />}
        {marks.map(({ x, y, text }) => (
          <g key={x}>
            <title>{text}</title>
            {series.style === "line" ? (
              <circle cx={x} cy={y} r={2.5} />
            ) : (
              <rect x={x - bar / 2} y={Math.min(y, level(0))} width={bar} height={Math.abs(level(0) - y)} rx={1.5} />
            )}
          </g>
        ))}
      </svg>
      <div>
        <small>{series.points[0]?.[0]}</small>
        <small>{values.length > 1 && series.points.at(-1)?.[0]}</small>
      </div>
    </figure>
  );
}
