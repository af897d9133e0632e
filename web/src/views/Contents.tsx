// The columns of an object, or the objects of a database.
import { useState } from "react";
import { useAnswer } from "../api";
import { KindIcon } from "../icons";
import { Downloads, Loaded, Others, Several } from "../parts";
import { changed, Link, useRoute } from "../route";
import type { Item, Members } from "../types";
import { kindOf, nounOf, number, shortName } from "../words";

export function Contents({ subject }: { subject: Item }) {
  const [text, setText] = useState("");
  const top = useAnswer<Members>("members", { node: subject.id });
  const schemas = top.data?.schemas ?? {};
  const schema = useRoute().schema ?? (top.data?.total ? undefined : Object.keys(schemas)[0]);
  const within = useAnswer<Members>(schema ? "members" : null, { node: subject.id, schema });
  const wanted = (item: Item) => `${shortName(item)} ${item.description}`.toLowerCase().includes(text.toLowerCase());
  return (
    <>
      <div className="toolbar">
        <input
          aria-label="Narrow the list"
          placeholder="Narrow the list"
          onChange={(event) => setText(event.target.value)}
        />
        {!!top.data?.total && !schema && <span className="muted">{number(top.data.total)} in all</span>}
        <Downloads path="report" choices={{ "Data dictionary": { kind: "dictionary", node: subject.id } }} />
      </div>
      <div className="page wide">
        <nav className="chips" aria-label="Schemas">
          {Object.entries(schemas).map(([name, count]) => (
            <Link className="chip" key={name} to={changed({ schema: name })} aria-current={name === schema}>
              {name} <small>{number(count)}</small>
            </Link>
          ))}
        </nav>
        <Loaded answer={schema ? within : top}>
          {({ items, total }) =>
            total ? (
              <section className="sheet">
                <Several items={items.filter(wanted)} first={400}>
                  {(shown) => <MemberTable items={shown} />}
                </Several>
                <Others count={total - items.length} />
              </section>
            ) : (
              <p className="empty">It has no columns or parts.</p>
            )
          }
        </Loaded>
      </div>
    </>
  );
}

function MemberTable({ items }: { items: Item[] }) {
  if (!items.length) return <p className="empty">Nothing here has that in its name or description.</p>;
  const described = items.some((item) => item.description);
  return (
    <table>
      <thead>
        <tr>
          <th>Name</th>
          <th>Type</th>
          {described && <th>Description</th>}
        </tr>
      </thead>
      <tbody>
        {items.map((item) => (
          <tr key={item.id}>
            <td>
              <Link to={{ node: item.id }} className="item-link">
                <KindIcon kind={kindOf(item)} /> {shortName(item)}
              </Link>
            </td>
            <td className="muted nowrap">{item.column ? item.type : nounOf(item)}</td>
            {described && <td className="muted prose">{item.description}</td>}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
