import { type KeyboardEvent, useEffect, useId, useRef, useState } from "react";
import { useAnswer } from "../api";
import { Icon, KindIcon } from "../icons";
import { Problem, useSettled } from "../parts";
import { go } from "../route";
import { Marked } from "../text";
import type { Item } from "../types";
import { kindOf, nounOf, title, whereabouts } from "../words";

interface Props {
  onPick: (item: Item) => void;
  /** The page's own search: `/` reaches it, and Enter lists every match. */
  main?: boolean;
  focused?: boolean;
  name?: string;
}

export function SearchBox({ onPick, main = false, focused = false, name = "Search" }: Props) {
  const [text, setText] = useState("");
  const [open, setOpen] = useState(false);
  const [active, setActive] = useState(-1);
  const asked = useSettled(text.trim());
  const { data, error, stale } = useAnswer<Item[]>(asked ? "search" : null, { text: asked, limit: "10" });
  const found = data ?? [];
  const input = useRef<HTMLInputElement>(null);
  const list = useId();

  useEffect(() => {
    if (focused) input.current?.focus();
    if (!main) return;
    function reach(event: globalThis.KeyboardEvent) {
      if (event.key !== "/" || (event.target as HTMLElement).matches("input, textarea")) return;
      event.preventDefault();
      input.current?.focus();
    }
    addEventListener("keydown", reach);
    return () => removeEventListener("keydown", reach);
  }, [main, focused]);

  function pick(item: Item) {
    setText("");
    onPick(item);
  }

  function steer(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const item = found[active];
    if (step) setActive(Math.max(-1, Math.min(found.length - 1, active + step)));
    else if (event.key === "Enter" && item) pick(item);
    else if (event.key === "Enter" && main && text.trim()) go({ view: "search", text: text.trim() });
    else if (event.key !== "Escape") return;
    event.preventDefault();
    setOpen(!!step);
  }

  const showing = open && !!text.trim() && !!(data || error);
  return (
    <div className="search">
      <Icon shape="search" />
      <input
        ref={input}
        role="combobox"
        aria-label={name}
        aria-expanded={showing}
        aria-controls={list}
        aria-activedescendant={active < 0 ? undefined : `${list}-${active}`}
        placeholder={main ? "Search names, descriptions and business terms" : name}
        spellCheck={false}
        maxLength={200}
        value={text}
        onChange={(event) => {
          setText(event.target.value);
          setActive(-1);
          setOpen(true);
        }}
        onFocus={() => setOpen(true)}
        onBlur={() => setOpen(false)}
        onKeyDown={steer}
      />
      {main && <kbd>/</kbd>}
      <div className="suggestions" id={list} role="listbox" aria-label="Matches" hidden={!showing}>
        <Problem error={error} />
        {found.map((item, position) => (
          <div
            key={item.id}
            id={`${list}-${position}`}
            role="option"
            tabIndex={-1}
            aria-selected={position === active}
            onMouseDown={(event) => {
              event.preventDefault();
              pick(item);
            }}
          >
            <KindIcon kind={kindOf(item)} />
            <span className="cut">
              <Marked text={title(item)} words={asked} />
            </span>
            <small className="cut">{[nounOf(item), whereabouts(item)].filter(Boolean).join(" · ")}</small>
          </div>
        ))}
        {data && !stale && !found.length && <p className="muted">Nothing matches.</p>}
        {main && found.length > 0 && <p className="muted">Enter lists every match.</p>}
      </div>
    </div>
  );
}
