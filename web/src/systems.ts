import { useState } from "react";
import { useAnswer } from "./api";
import type { Item, Systems } from "./types";

const FIRST = "12";

/** The largest few of each kind, until somebody asks for all. */
export function useSystems(wanted = true) {
  const [limit, setLimit] = useState(FIRST);
  const answer = useAnswer<Systems>(wanted ? "systems" : null, { limit });
  return { answer: { ...answer, stale: answer.stale && !!limit }, showAll: limit ? () => setLimit("") : undefined };
}

/** The server or the folder that a system is in, unless that only repeats its name. */
export const hostOf = ({ env, server, object }: Item) =>
  [env, server === object ? "" : server].filter(Boolean).join(" · ");
