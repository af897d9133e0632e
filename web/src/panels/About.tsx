// What people say about an object, and the form in which they say it.
import { type FormEvent, useState } from "react";
import { send, useAction } from "../api";
import { Icon } from "../icons";
import { Facts, FormButtons, focus, Problem, useEditing } from "../parts";
import { Link } from "../route";
import type { Details } from "../types";
import { label, moment } from "../words";

const FIELDS = { description: "Description", owner: "Owner", tags: "Tags" };
export const SHOWN_ABOVE = Object.keys(FIELDS);

/** By node, what has been typed, so that a look at something else does not lose it. */
const unsaved = new Map<string, { seen: Details; draft: Record<string, string> }>();

export function About({ details }: { details: Details }) {
  const [open, setOpen] = useState(unsaved.has(details.item.id));
  function close() {
    unsaved.delete(details.item.id);
    setOpen(false);
  }
  const editing = useEditing();
  const { attributes, annotations } = details;
  const { description, owner, tags } = { ...attributes, ...annotations };
  const latest = Object.entries(details.authors)
    .flatMap(([key, author]) => (key.startsWith("sensitivity") ? [] : [author]))
    .toSorted((one, other) => other[1].localeCompare(one[1]))[0];
  const others = Object.entries(annotations).filter(([key]) => !(key in FIELDS) && !key.startsWith("sensitivity"));
  const tagLinks = [...new Set(tags?.split(/[,;]/).map((tag) => tag.trim()))].map((text) => (
    <Link className="chip" key={text} to={{ view: "search", text }}>
      {text}
    </Link>
  ));
  return (
    <section>
      <h3>
        About
        {editing && !open && (
          <button type="button" className="quiet" onClick={() => setOpen(true)}>
            <Icon shape="edit" /> Edit
          </button>
        )}
      </h3>
      {open && editing ? (
        <AboutForm details={details} onDone={close} />
      ) : (
        <>
          <p className={description ? "lines" : "muted"}>{description || "Nobody has described this yet."}</p>
          <Facts
            facts={[
              ["Harvested", annotations.description && attributes.description],
              ["Owner", owner],
              ["Tags", tags && <div className="chips">{tagLinks}</div>],
              ...others.map(([key, value]): [string, string] => [label(key), value]),
            ]}
          />
          {latest && (
            <small>
              Edited by {latest[0]}, {moment(latest[1])}
            </small>
          )}
        </>
      )}
    </section>
  );
}

function AboutForm({ details, onDone }: { details: Details; onDone: () => void }) {
  // What the form started from. The server refuses the edit if somebody has changed the same field since.
  const [seen, setSeen] = useState(unsaved.get(details.item.id)?.seen ?? details);
  const [draft, setDraft] = useState(unsaved.get(details.item.id)?.draft ?? {});
  const { busy, error, run } = useAction();
  const conflict = error?.status === 409;
  const theirs = Object.keys(draft).filter((key) => details.annotations[key] !== seen.annotations[key]);

  function save(event: FormEvent) {
    event.preventDefault();
    const base = conflict ? details : seen;
    const edited = Object.entries(draft).filter(([key, value]) => value.trim() !== (base.annotations[key] ?? ""));
    const values = Object.fromEntries(edited.map(([key, value]) => [key, value.trim()]));
    setSeen(base);
    run(async () => {
      if (edited.length) await send("PATCH", "annotations", { node: details.item.id, values, seen: base.scan });
      onDone();
    });
  }

  const field = (key: string) => ({
    value: draft[key] ?? seen.annotations[key] ?? seen.attributes[key] ?? "",
    placeholder: details.attributes[key] ?? (key === "tags" ? "Separate them with commas" : ""),
    maxLength: 10_000,
    onChange: (event: { target: { value: string } }) => {
      const typed = { ...draft, [key]: event.target.value };
      unsaved.set(details.item.id, { seen, draft: typed });
      setDraft(typed);
    },
  });
  return (
    <form className="form" onSubmit={save}>
      <label>
        {FIELDS.description} <textarea rows={4} ref={focus} {...field("description")} />
      </label>
      <label>
        {FIELDS.owner} <input {...field("owner")} />
      </label>
      <label>
        {FIELDS.tags} <input {...field("tags")} />
      </label>
      <Problem error={error} />
      {conflict && <Facts facts={theirs.map((key) => [`Their ${key}`, details.annotations[key] ?? "(removed)"])} />}
      <FormButtons disabled={busy} conflict={conflict} onCancel={onDone} />
    </form>
  );
}
