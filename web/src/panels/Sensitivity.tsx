// How sensitive something is and why, and the form in which a person classifies it.
import { type FormEvent, useState } from "react";
import { send, useAction } from "../api";
import { Icon } from "../icons";
import { FormButtons, ItemLink, Problem, useEditing } from "../parts";
import type { Details } from "../types";
import { moment } from "../words";

export function Sensitivity({ details }: { details: Details }) {
  const { sensitivity, authors } = details;
  const [open, setOpen] = useState(false);
  const editing = useEditing();
  if (!sensitivity && !editing) return null;
  const [author, made] = authors.sensitivity ?? [];
  return (
    <section>
      <h3>
        Sensitivity
        {sensitivity ? (
          <span className="chip sensitive">
            <Icon shape="shield" /> {sensitivity.level}
          </span>
        ) : (
          <small>not classified</small>
        )}
        {editing && !open && (
          <button type="button" className="quiet" onClick={() => setOpen(true)}>
            <Icon shape="edit" /> Classify
          </button>
        )}
      </h3>
      {open && editing && <SensitivityForm details={details} onDone={() => setOpen(false)} />}
      {sensitivity && <p className="muted">{sensitivity.reason}</p>}
      {!!sensitivity?.path.length && (
        <div className="happening">
          {sensitivity.path.map((step) => (
            <ItemLink key={step.id} item={step} />
          ))}
        </div>
      )}
      {made && (
        <small>
          Set by {author}, {moment(made)}
        </small>
      )}
    </section>
  );
}

function SensitivityForm({ details, onDone }: { details: Details; onDone: () => void }) {
  const [seen, setSeen] = useState(details.scan);
  const [level, setLevel] = useState(details.annotations.sensitivity ?? "");
  const [reason, setReason] = useState(details.annotations.sensitivity_reason ?? "");
  const { busy, error, run } = useAction();
  const conflict = error?.status === 409;

  function save(event: FormEvent) {
    event.preventDefault();
    const scan = conflict ? details.scan : seen;
    setSeen(scan);
    run(async () => {
      const values = { sensitivity: level, sensitivity_reason: reason };
      await send("PATCH", "annotations", { node: details.item.id, values, seen: scan });
      onDone();
    });
  }

  return (
    <form className="form" onSubmit={save}>
      <label>
        Level
        <select value={level} onChange={(event) => setLevel(event.target.value)}>
          <option value="">Whatever it inherits</option>
          {details.levels.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </label>
      <label>
        Reason
        <input
          value={reason}
          disabled={!level}
          maxLength={2000}
          placeholder="Needed to lower what it inherits"
          onChange={(event) => setReason(event.target.value)}
        />
      </label>
      <small>Every column that gets its value from here is at least as sensitive.</small>
      <Problem error={error} />
      <FormButtons disabled={busy} conflict={conflict} onCancel={onDone} />
    </form>
  );
}
