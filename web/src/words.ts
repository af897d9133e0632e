import type { Item } from "./types";

export const number = (value: number) => value.toLocaleString("en");

export function plural(noun: string): string {
  return /[^aeiou]y$/.test(noun) ? `${noun.slice(0, -1)}ies` : noun + (/(s|x|ch)$/.test(noun) ? "es" : "s");
}

export const counted = (count: number, noun: string) => `${number(count)} ${count === 1 ? noun : plural(noun)}`;

/** A key or a code, as a label. */
export const label = (key: string) =>
  (key.charAt(0).toUpperCase() + key.slice(1).replace(/[-_]/g, " ")).replace(
    /\b(sql|dax|mdx|xml|id|guid)\b/gi,
    (word) => word.toUpperCase(),
  );

const joined = (separator: string, ...parts: string[]) => parts.filter(Boolean).join(separator);

export const objectName = (item: Item) => joined(".", item.schema, item.object) || "(unnamed database)";

export const title = (item: Item) => joined(".", objectName(item), item.column);

export const shortName = (item: Item) => item.column || item.object || "(unnamed database)";

export const kindOf = (item: Item) => (item.column ? "column" : item.kind);

const COLUMN_NOUNS: Record<string, string> = { cube: "measure", dimension: "attribute", report: "field" };

/** What people call it. */
export function nounOf({ kind, column, schema }: Item): string {
  if (column) return COLUMN_NOUNS[kind] ?? "column";
  if (kind === "place") return "system";
  return kind === "model" ? "model table" : kind === "report" && schema ? "report dataset" : kind.replaceAll("_", " ");
}

/** A message that was written to follow a colon, as a sentence. A name at its start keeps its case. */
export const sentence = (text: string) => text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase());

export const whereabouts = (item: Item) =>
  joined(" · ", item.env, item.kind === "place" ? item.server : item.database || item.server);

export const moment = (iso: string) => new Date(iso).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
