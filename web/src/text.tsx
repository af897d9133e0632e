// Ways to fit and mark text. It all stays text: React escapes it.
import { Fragment } from "react";

/** A dotted name or a path, which wraps between its parts. */
export function Breakable({ text }: { text: string }) {
  return [...text.split(text.includes("/") ? /(?<=\/)/ : /(?<=[.\\])/).entries()].map(([position, part]) => (
    <Fragment key={position}>
      {part}
      <wbr />
    </Fragment>
  ));
}

const ENDING = 6;

/** On one line. If it does not fit it loses its middle, since names often differ only at their ends. */
export function Shortened({ text }: { text: string }) {
  const letters = [...text];
  const split = letters.length > 2 * ENDING ? -ENDING : letters.length;
  return (
    <span className="shortened">
      <bdi>{letters.slice(0, split)}</bdi>
      <bdi>{letters.slice(split)}</bdi>
    </span>
  );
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
