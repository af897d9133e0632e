import { useAnswer } from "../api";
import { KindIcon } from "../icons";
import { ItemLink, Loaded, Several, useTitle } from "../parts";
import { changed, Link, useRoute } from "../route";
import { Marked } from "../text";
import type { Item } from "../types";
import { counted, kindOf, nounOf, whereabouts } from "../words";

const LIMIT = 200;

export function Results({ text }: { text: string }) {
  useTitle(text);
  const { kind } = useRoute();
  const results = useAnswer<Item[]>("search", { text, limit: `${LIMIT}` });
  return (
    <div className="page">
      <h1>Matches for “{text}”</h1>
      <Loaded answer={results}>
        {(items) =>
          items.length ? (
            <>
              <nav className="chips" aria-label="Kinds">
                <Link className="chip" to={changed({ kind: "" })} aria-current={!kind}>
                  {items.length < LIMIT ? "All" : `The best ${LIMIT}. More words narrow them down.`}
                </Link>
                {[...Map.groupBy(items, nounOf)].map(([name, group]) => (
                  <Link className="chip" key={name} to={changed({ kind: name })} aria-current={name === kind}>
                    <KindIcon kind={kindOf(group[0] as Item)} /> {counted(group.length, name)}
                  </Link>
                ))}
              </nav>
              <ItemTable text={text} items={items.filter((item) => !kind || nounOf(item) === kind)} />
            </>
          ) : (
            <p className="empty">Nothing has those words in its name, description or business terms.</p>
          )
        }
      </Loaded>
    </div>
  );
}

function ItemTable({ items, text }: { items: Item[]; text: string }) {
  const described = items.some((item) => item.description);
  return (
    <section className="sheet">
      <Several items={items} first={LIMIT}>
        {(shown) => (
          <table>
            <thead>
              <tr>
                <th>Name</th>
                <th>Kind</th>
                <th>In</th>
                {described && <th>Description</th>}
              </tr>
            </thead>
            <tbody>
              {shown.map((item) => (
                <tr key={item.id}>
                  <td>
                    <ItemLink item={item} found={text} />
                  </td>
                  <td className="muted nowrap">{nounOf(item)}</td>
                  <td className="muted">{whereabouts(item)}</td>
                  {described && (
                    <td className="muted prose">
                      <Marked text={item.description} words={text} />
                    </td>
                  )}
                </tr>
              ))}
            </tbody>
          </table>
        )}
      </Several>
    </section>
  );
}
