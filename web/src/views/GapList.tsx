import { useAnswer } from "../api";
import { Gaps } from "../Gaps";
import { Loaded, useTitle } from "../parts";
import { Link, useRoute } from "../route";
import type { Gap, Page } from "../types";
import { label, number } from "../words";

export function GapList() {
  useTitle("Gaps");
  const { code } = useRoute();
  const gaps = useAnswer<Page<Gap> & { codes: Record<string, number> }>("gaps", { code });
  return (
    <div className="page">
      <h1>Gaps</h1>
      <p className="muted">
        What could not be traced, and what would close it. Lineage that passes a gap may be incomplete.
      </p>
      <Loaded answer={gaps}>
        {({ items, total, codes }) =>
          total ? (
            <>
              <nav className="chips" aria-label="Causes">
                <Link className="chip" to={{ view: "gaps" }} aria-current={!code}>
                  All
                </Link>
                {Object.entries(codes).map(([name, count]) => (
                  <Link className="chip" key={name} to={{ view: "gaps", code: name }} aria-current={name === code}>
                    {label(name)} <small>{number(count)}</small>
                  </Link>
                ))}
              </nav>
              <section className="sheet gaps">
                <Gaps gaps={items} first={100} />
              </section>
              {total > items.length && (
                <p className="muted">
                  <code>gleanline gaps</code> lists all {number(total)}.
                </p>
              )}
            </>
          ) : (
            <p className="empty">There are no gaps{code && " of this kind"}.</p>
          )
        }
      </Loaded>
    </div>
  );
}
