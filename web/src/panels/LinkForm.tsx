// Draws a missing link to something that need not be on the canvas.
import { type FormEvent, useState } from "react";
import { send, useAction } from "../api";
import { Icon } from "../icons";
import { Facts, FormButtons, Problem } from "../parts";
import { SearchBox } from "../shell/SearchBox";
import type { Item } from "../types";
import { title } from "../words";

export function LinkForm({ item }: { item: Item }) {
  const [side, setSide] = useState<string>();
  return (
    <section>
      <h3>Missing a link?</h3>
      {side ? (
        <Picker item={item} side={side} onDone={() => setSide(undefined)} />
      ) : (
        <div className="buttons">
          {["source", "consumer"].map((name) => (
            <button type="button" key={name} onClick={() => setSide(name)}>
              <Icon shape="plus" /> Add a {name}
            </button>
          ))}
        </div>
      )}
    </section>
  );
}

function Picker({ item, side, onDone }: { item: Item; side: string; onDone: () => void }) {
  const [other, setOther] = useState<Item>();
  const [flow, setFlow] = useState("");
  const { busy, error, run } = useAction();
  const [source, target] = side === "source" ? [other, item] : [item, other];
  function save(event: FormEvent) {
    event.preventDefault();
    run(async () => {
      await send("POST", "links", { source: source?.id, target: target?.id, flow });
      onDone();
    });
  }
  return (
    <form className="form" onSubmit={save}>
      <SearchBox focused name={`Find the ${side}`} onPick={setOther} />
      <Facts
        facts={[
          ["From", source ? title(source) : "…"],
          ["To", target ? title(target) : "…"],
        ]}
      />
      <select aria-label="Kind of link" value={flow} onChange={(event) => setFlow(event.target.value)}>
        <option value="">It gives the value</option>
        <option value="filter">It only decides the rows</option>
      </select>
      <Problem error={error} />
      <FormButtons action="Draw the link" disabled={busy || !other} onCancel={onDone} />
    </form>
  );
}
