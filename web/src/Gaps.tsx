// Gaps, with those of one cause in one object under one heading.
import { Icon } from "./icons";
import { Several } from "./parts";
import { Link } from "./route";
import { Breakable, Quoted } from "./text";
import type { Gap } from "./types";
import { label, sentence, title } from "./words";

export function Gaps({ gaps, first = 10 }: { gaps: Gap[]; first?: number }) {
  const causes = [...Map.groupBy(gaps, ({ code, item, remedy }) => [code, item?.id, remedy].join())];
  return (
    <Several items={causes} first={first}>
      {(shown) => shown.map(([key, alike]) => <Cause key={key} gaps={alike} />)}
    </Several>
  );
}

function Cause({ gaps }: { gaps: Gap[] }) {
  const { code, item, remedy } = gaps[0] as Gap;
  return (
    <div className="gap">
      <Icon shape="warning" />
      <div>
        <p>
          <b>
            {label(code)}
            {gaps.length > 1 && ` ×${gaps.length}`}
          </b>{" "}
          {item && <Link to={{ node: item.id }}>{title(item)}</Link>}
        </p>
        <Several items={gaps} first={gaps.length > 2 ? 1 : 2}>
          {(shown) =>
            shown.map(({ reason, location }) => (
              <div key={location + reason}>
                <p>{sentence(reason)}</p>
                <p className="location">
                  <Breakable text={location} />
                </p>
              </div>
            ))
          }
        </Several>
        <p className="muted">
          <Quoted text={remedy} />
        </p>
      </div>
    </div>
  );
}
