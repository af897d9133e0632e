import { useEffect, useRef, useState } from "react";
import { Breakable } from "../text";
import type { Code } from "../types";

const KEYWORDS =
  "add|all|alter|and|apply|as|begin|between|by|case|create|cross|declare|delete|distinct|else|end|exec|execute|exists|" +
  "from|full|function|group|having|if|in|inner|insert|into|is|join|left|like|matched|merge|not|null|on|or|order|outer|" +
  "over|partition|procedure|return|returns|right|select|set|table|then|top|union|update|using|values|view|when|where|with";
const TOKENS = new RegExp(`(--.*)|('[^']*'|"[^"]*")|\\[[^\\]]*\\]|\\b(${KEYWORDS})\\b`, "gi");

/** One line with its comments, strings and keywords marked. It is all text: React escapes it. */
function Coloured({ text, wraps = false }: { text: string; wraps?: boolean }) {
  const parts = [];
  const plain = (start: number, end?: number) =>
    wraps ? <Breakable key={`-${start}`} text={text.slice(start, end)} after={/(?<=[(,])/} /> : text.slice(start, end);
  let done = 0;
  for (const { 0: token, 1: comment, 2: string, 3: keyword, index } of text.matchAll(TOKENS)) {
    const style = comment ? "comment" : string ? "string" : keyword ? "keyword" : undefined;
    parts.push(
      plain(done, index),
      <span key={index} className={style}>
        {token}
      </span>,
    );
    done = index + token.length;
  }
  return [...parts, plain(done)];
}

export function Expression({ text }: { text: string }) {
  return (
    <pre className="expression">
      <Coloured text={text} wraps />
    </pre>
  );
}

export function SourceText({ code, name }: { code: Code; name: string }) {
  const [large, setLarge] = useState(false);
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    if (large) dialog.current?.showModal();
  }, [large]);
  return (
    <>
      <Lines code={code} name={name} />
      <button type="button" className="quiet more" onClick={() => setLarge(true)}>
        Enlarge
      </button>
      {large && (
        <dialog ref={dialog} className="enlarged" aria-label={name} onClose={() => setLarge(false)}>
          <header>
            <h2>{name}</h2>
            <button type="button" onClick={() => dialog.current?.close()}>
              Close
            </button>
          </header>
          <Lines code={code} name={name} />
        </dialog>
      )}
    </>
  );
}

function scrollToMark(mark: HTMLElement | null) {
  requestAnimationFrame(() => mark?.parentElement?.scrollTo(0, mark.offsetTop - 40));
}

function Lines({ code, name }: { code: Code; name: string }) {
  const lines = code.text.split(/\r?\n/).map((text, position) => ({ text, number: code.first_line + position }));
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section className="code" aria-label={`Source text of ${name}`} tabIndex={0}>
      {lines.map(({ text, number }) => {
        const marked = code.first_line > 0 && number === code.line;
        return (
          <div key={number} className={marked ? "marked" : undefined} ref={marked ? scrollToMark : undefined}>
            {code.first_line > 0 && <i>{number}</i>}
            <Coloured text={text || " "} />
          </div>
        );
      })}
    </section>
  );
}
