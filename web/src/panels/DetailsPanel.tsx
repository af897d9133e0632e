import { useState } from "react";
import { Gaps } from "../Gaps";
import { Facts, ItemLink, Several, useEditing } from "../parts";
import { changed, Link } from "../route";
import { Breakable } from "../text";
import type { Details, Flow } from "../types";
import { label, title } from "../words";
import { About, SHOWN_ABOVE } from "./About";
import { History } from "./History";
import { LinkForm } from "./LinkForm";
import { Rejections } from "./Rejections";
import { ExtraSection } from "./Sections";
import { Sensitivity } from "./Sensitivity";
import { Expression, SourceText } from "./SourceText";

const STATUS: Record<string, string> = {
  inferred: "It is used, but its definition was not harvested. It may have more columns and more sources.",
  orphan: "It is no longer harvested. Only people's records keep it here.",
};

const CLASSIFIED = ["table", "view", "file", "cube", "dimension", "model", "report"];

export function DetailsPanel({ details }: { details: Details }) {
  const { item, attributes, code, sources, rejections, gaps } = details;
  const editing = useEditing();
  const [past, setPast] = useState(false);
  const apart = [...SHOWN_ABOVE, "formula", "sensitivity"];
  const facts = Object.entries(attributes).filter(([key]) => !apart.includes(key));
  const formula = sources.some(({ expression }) => expression === attributes.formula) ? "" : attributes.formula;
  const sections = (alert: boolean) =>
    details.sections
      .filter((section) => section.alert === alert)
      .map((section) => <ExtraSection key={section.title} section={section} />);
  return (
    <>
      {item.kind !== "place" && STATUS[item.status] && <p className="notice">{STATUS[item.status]}</p>}
      {sections(true)}
      <About details={details} />
      {sources.length > 0 && <Sources flows={sources} />}
      {rejections.length > 0 && <Rejections rejections={rejections} />}
      {(item.column || CLASSIFIED.includes(item.kind) || details.sensitivity) && <Sensitivity details={details} />}
      {sections(false)}
      <section>
        <h3>As harvested</h3>
        {formula && <Expression text={formula} />}
        <Facts
          facts={[
            ...facts.map(([key, value]): [string, string] => [label(key), value]),
            ["Full name", <Breakable key="name" text={item.name} />],
            ["Defined at", details.location && <Breakable text={details.location} />],
          ]}
        />
        {code && <SourceText code={code} name={title(item)} />}
      </section>
      {gaps.length > 0 && (
        <section>
          <h3>{item.column ? `Gaps in ${item.object}` : "Gaps"}</h3>
          <Gaps gaps={gaps} first={3} />
        </section>
      )}
      {editing && item.kind !== "place" && <LinkForm item={item} />}
      <details className="step" onToggle={(event) => setPast(event.currentTarget.open)}>
        <summary>History</summary>
        {past && <History node={item.id} />}
      </details>
    </>
  );
}

/** How a column gets its value: each expression once, with the columns that go into it. */
function Sources({ flows }: { flows: Flow[] }) {
  const ways = [...Map.groupBy(flows, (flow) => flow.expression || flow.source.id)];
  return (
    <section>
      <h3>Gets its value from</h3>
      <Several items={ways} first={3}>
        {(shown) => shown.map(([key, inputs]) => <Way key={key} inputs={inputs} />)}
      </Several>
    </section>
  );
}

function Way({ inputs }: { inputs: Flow[] }) {
  const expression = inputs[0]?.expression;
  const sources = new Map(inputs.map(({ source }) => [source.id, source]));
  const processes = new Map(inputs.map((flow) => [flow.process?.id ?? "", flow]));
  return (
    <div className="happening">
      {expression && <Expression text={expression} />}
      {[...sources.values()].map((source) => (
        <ItemLink key={source.id} item={source} />
      ))}
      {[...processes].map(([key, { source, target, process }]) => (
        <small key={key}>
          <Link to={changed({ wire: `${source.id}-${target.id}` })}>
            {process ? `In ${process.kind} ${title(process)}` : "Drawn by a person"}
          </Link>
        </small>
      ))}
    </div>
  );
}
