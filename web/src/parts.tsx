// Small pieces that several views share.
import { createContext, type ReactNode, useContext, useEffect, useState } from "react";
import { type Answer, download, useAction } from "./api";
import { Icon, KindIcon, type Shape } from "./icons";
import { changed, go, Link, type Route, useRoute } from "./route";
import { Breakable, Marked } from "./text";
import type { Gap, Item } from "./types";
import { counted, kindOf, nounOf, number, title, whereabouts } from "./words";

/** Whether this visitor may edit what is on the screen. Earlier scans never change. */
export const Editing = createContext(false);
export const useEditing = () => useContext(Editing);

export const focus = (field: HTMLElement | null) => field?.focus();

export function useTitle(text: string) {
  useEffect(() => {
    document.title = text ? `${text} · Gleanline` : "Gleanline";
  }, [text]);
}

/** A value once it has stopped changing. */
export function useSettled(text: string, atFirst = text): string {
  const [settled, setSettled] = useState(atFirst);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), 120);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}

export function Loaded<T>({ answer, children }: { answer: Answer<T>; children: (data: T) => ReactNode }) {
  if (answer.error) return <Problem error={answer.error} />;
  if (answer.data === undefined || answer.stale) return <p className="loading">Loading…</p>;
  return children(answer.data);
}

export function Problem({ error }: { error?: Error }) {
  if (!error) return null;
  return (
    <p className="problem" role="alert">
      {error.message}
    </p>
  );
}

export function IconButton(props: { shape: Shape; label: string; onClick: () => void; pressed?: boolean }) {
  const { shape, label, onClick, pressed } = props;
  return (
    <button
      type="button"
      className="quiet square"
      title={label}
      aria-label={label}
      aria-pressed={pressed}
      onClick={onClick}
    >
      <Icon shape={shape} />
    </button>
  );
}

export function ItemLink({ item, where = false, found }: { item: Item; where?: boolean; found?: string }) {
  return (
    <Link to={{ node: item.id }} className="item-link" title={`${nounOf(item)} ${item.name}`}>
      <KindIcon kind={kindOf(item)} />
      <span>
        {found ? <Marked text={title(item)} words={found} /> : <Breakable text={title(item)} />}{" "}
        {where && <small>{whereabouts(item)}</small>}
      </span>
    </Link>
  );
}

/** The first few of a list that may be long, with a button for more. */
export function Several<T>(props: { items: T[]; first: number; noun?: string; children: (items: T[]) => ReactNode }) {
  const [asked, setShown] = useState(props.first);
  const shown = props.items.length === asked + 1 ? asked + 1 : asked; // a button for one more takes as much room
  const rest = props.items.length - shown;
  return (
    <>
      {props.children(props.items.slice(0, shown))}
      {rest > 0 && (
        <button type="button" className="quiet more" onClick={() => setShown(shown + 500)}>
          {shown || !props.noun ? `${number(rest)} more` : counted(rest, props.noun)}
        </button>
      )}
    </>
  );
}

/** For a list of which only the start has been fetched. */
export function Others({ count, onShow }: { count: number; onShow?: () => void }) {
  if (count <= 0) return null;
  if (!onShow) return <p className="padded muted">Search finds the other {number(count)}.</p>;
  return (
    <button type="button" className="quiet more" onClick={onShow}>
      {number(count)} more
    </button>
  );
}

export function Rejected({ count }: { count: number }) {
  if (!count) return null;
  return (
    <p className="notice calm">
      {counted(count, "flow")} that people rejected {count === 1 ? "is" : "are"} left out. The details of either end say
      why.
    </p>
  );
}

export function Downloads({ path, choices }: { path: string; choices: Record<string, Route> }) {
  const { as_of } = useRoute();
  const { busy, error, run } = useAction();
  return (
    <div className="downloads">
      <Problem error={error} />
      {Object.entries(choices).map(([name, query]) => (
        <button type="button" key={name} disabled={busy} onClick={() => run(() => download(path, { as_of, ...query }))}>
          <Icon shape="download" /> {name}
        </button>
      ))}
    </div>
  );
}

export function Facts({ facts }: { facts: [string, ReactNode][] }) {
  const stated = facts.filter(([, value]) => value);
  if (!stated.length) return null;
  return (
    <dl className="facts">
      {stated.map(([name, value]) => (
        <div key={name} className={name.length > 18 ? "long" : undefined}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Hops(props: { name: string; value: string; none?: boolean; onChange: (value: string) => void }) {
  const choices = new Set([...(props.none ? ["0"] : []), "1", "2", "3", "5", props.value, "all"]);
  const text = (hops: string) => ({ 0: "None", 1: "1 hop", all: "All hops" })[hops] ?? `${hops} hops`;
  return (
    <select aria-label={props.name} value={props.value} onChange={(event) => props.onChange(event.target.value)}>
      {[...choices].map((hops) => (
        <option key={hops} value={hops}>
          {text(hops)}
        </option>
      ))}
    </select>
  );
}

export function FilterSwitch(props: { name: string; flow: string; onChange: (flow: string) => void }) {
  return (
    <label className="switch" title="Also follow joins and conditions, which decide the rows but give no value">
      <input
        type="checkbox"
        aria-label={props.name}
        checked={props.flow === "all"}
        onChange={(event) => props.onChange(event.target.checked ? "all" : "value")}
      />
      Filters
    </label>
  );
}

/** Offered once a script is part of the answer. */
export function ScriptSwitch({ kinds = [] }: { kinds?: string[] }) {
  const { scripts } = useRoute();
  if (!scripts && !kinds.includes("script")) return null;
  return (
    <label className="switch" title="Scripts that nothing runs, such as migrations and fixes">
      <input
        type="checkbox"
        checked={!scripts}
        onChange={() => go(changed({ scripts: scripts ? "" : "false" }), true)}
      />
      One-off scripts
    </label>
  );
}

/** Offered once a walk has ended at something that is tagged as plumbing. */
export function PlumbingSwitch({ gaps = [] }: { gaps?: Gap[] }) {
  const { plumbing } = useRoute();
  if (!plumbing && !gaps.some((gap) => gap.code === "plumbing")) return null;
  return (
    <label className="switch">
      <input
        type="checkbox"
        checked={!!plumbing}
        onChange={() => go(changed({ plumbing: plumbing ? "" : "true" }), true)}
      />
      Through plumbing
    </label>
  );
}

interface ButtonProps {
  action?: string;
  disabled: boolean;
  /** Whether somebody else's edit came first, so that the choice is between the two. */
  conflict?: boolean;
  onCancel: () => void;
}

export function FormButtons({ action = "Save", disabled, conflict, onCancel }: ButtonProps) {
  return (
    <div className="buttons">
      <button type="submit" className="primary" disabled={disabled}>
        {conflict ? "Replace theirs" : action}
      </button>
      <button type="button" onClick={onCancel}>
        {conflict ? "Keep theirs" : "Cancel"}
      </button>
    </div>
  );
}
