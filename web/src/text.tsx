// Ways to fit and mark text. It all stays text: React escapes it.
import { Fragment } from "react";

/** A dotted name or a path, which wraps between its parts. */
export function Breakable({ text, after }: { text: string; after?: RegExp }) {
  return [...text.split(after ?? (text.includes("/") ? /(?<=\/)/ : /(?<=[.\\])/)).entries()].map(([position, part]) => (
    <Fragment key={position}>
      {part}
      <wbr />
    </Fragment>
  ));
}

/** With the words of a search picked out. */
export function Marked({ text, words }: { text: string; words: string }) {
  const pattern = new RegExp(`(${words.match(/[\p{L}\p{N}]+/gu)?.join("|") ?? "$^"})`, "iu");
  return [...text.split(pattern).entries()].map(([position, part]) =>
    position % 2 ? <mark key={position}>{part}</mark> : <Breakable key={position} text={part} />,
  );
}

/** Messages are written for a terminal, with commands between backticks. */
export function Quoted({ text }: { text: string }) {
  return [...text.split("`").entries()].map(([position, part]) =>
    position % 2 ? <code key={position}>{part}</code> : part,
  );
}
