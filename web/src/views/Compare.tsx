import { useAnswer } from "../api";
import { KindIcon } from "../icons";
import { Loaded, Several, useTitle } from "../parts";
import { changed, go, Link, useRoute } from "../route";
import type { Change, Page, Scan } from "../types";
import { counted, kindOf, label, moment, number, title, whereabouts } from "../words";

export function Compare() {
  useTitle("Compare");
  const route = useRoute();
  const scans = useAnswer<Scan[]>("scans", { as_of: "" }).data ?? [];
  const after = route.after ?? `${scans[0]?.scan ?? 1}`;
  const before = route.before ?? `${Math.max(1, Number(after) - 1)}`;
  const changes = useAnswer<Page<Change>>("compare", { before, after, as_of: "" });
  const choose = (side: string, value: string) => (
    <select
      aria-label={label(side)}
      value={value}
      onChange={(event) => go(changed({ before, after, [side]: event.target.value }), true)}
    >
      {!scans.some(({ scan }) => `${scan}` === value) && <option value={value}>Scan {value}</option>}
      {scans.map(({ scan, at }) => (
        <option key={scan} value={scan}>
          Scan {scan}, {moment(at)}
        </option>
      ))}
    </select>
  );
  const same = before === "1" && after === "1" ? "Scan 1 is the first, so nothing came before it." : "Nothing differs.";
  return (
    <div className="page">
      <h1>What changed</h1>
      <div className="chips">
        from {choose("before", before)} to {choose("after", after)}
      </div>
      <Loaded answer={changes}>
        {(page) =>
          page.total ? <Changes page={page} before={before} after={after} /> : <p className="empty">{same}</p>
        }
      </Loaded>
    </div>
  );
}

function Changes({ page, before, after }: { page: Page<Change>; before: string; after: string }) {
  const { aspect } = useRoute();
  const wanted = [...page.items.filter((change) => !aspect || change.aspect === aspect).entries()];
  return (
    <>
      <nav className="chips" aria-label="Aspects">
        <Link className="chip" to={changed({ aspect: "" })} aria-current={!aspect}>
          {counted(page.total, "change")}
        </Link>
        {[...Map.groupBy(page.items, (change) => change.aspect)].map(([name, group]) => (
          <Link className="chip" key={name} to={changed({ aspect: name })} aria-current={name === aspect}>
            {label(name)} <small>{number(group.length)}</small>
          </Link>
        ))}
      </nav>
      <section className="sheet">
        <Several items={wanted} first={200}>
          {(shown) =>
            shown.map(([position, change]) => (
              <div className="entry change" key={position}>
                <span className={`chip ${change.change}`}>
                  {change.aspect} {change.change}
                </span>
                <div>
                  <Link
                    className="item-link"
                    to={{ node: change.item.id, as_of: change.change === "removed" ? before : after }}
                  >
                    <KindIcon kind={kindOf(change.item)} />
                    <span>
                      {title(change.item)} <small>{whereabouts(change.item)}</small>
                    </span>
                  </Link>
                  <p className="muted">
                    {change.source && `from ${title(change.source)} `}
                    {change.manual && "by a person"}
                  </p>
                </div>
                <ChangedValues change={change} />
              </div>
            ))
          }
        </Several>
      </section>
      {page.total > page.items.length && (
        <p className="muted">
          These are the first {number(page.items.length)}. <code>gleanline diff</code> lists them all.
        </p>
      )}
    </>
  );
}

/** Of a text with several lines, only those that differ. */
export function ChangedValues({ change }: { change: Change }) {
  const [before, after] = [change.before.split(/\r?\n/), change.after.split(/\r?\n/)];
  while (before.length && before[0] === after[0]) for (const lines of [before, after]) lines.shift();
  while (before.length && before.at(-1) === after.at(-1)) for (const lines of [before, after]) lines.pop();
  const indent = Math.min(...[...before, ...after].map((line) => line.search(/\S/)).filter((at) => at >= 0));
  const [removed, added] = [before, after].map((lines) => lines.map((line) => line.slice(indent)).join("\n"));
  return (
    <div>
      {removed && <del>{removed}</del>}
      {added && <ins>{added}</ins>}
    </div>
  );
}
