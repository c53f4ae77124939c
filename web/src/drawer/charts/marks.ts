import { useQuery } from "@tanstack/react-query";
import { answer, api } from "../../api/client";
import { useLive } from "../../api/live";
import { readArchive } from "../history/archive";
import type { Subject } from "../subject";

const MOST = 200;
const MOST_SOURCES = 50;
const REFRESH_MS = 3000;
/** What changes only how the canvas looks. */
const cosmetic = ["position", "style", "bends", "labelIndex", "zIndex", "width", "height"];

export interface Mark {
  kind: "change" | "error";
  time: number;
  text: string;
}

/**
 * The edits and errors of a subject, or without one of the whole flow, the latest first.
 * Bulletins give each error of the last five minutes. Before that, a problem knows only its first and its last time.
 */
export function useMarks(subject?: Subject): Mark[] {
  const id = subject?.id;
  const { data: archive } = useQuery({
    queryKey: ["flow", "marks", id],
    queryFn: ({ signal }) => readArchive({ componentId: id, limit: MOST }, signal),
  });
  const problems = (useLive((live) => live.problems) ?? []).filter(
    ({ level, componentId, groupIds }) => level === "ERROR" && (!id || componentId === id || groupIds.includes(id)),
  );
  const sources = [...new Set(problems.flatMap(({ componentId }) => componentId || []))].slice(0, MOST_SOURCES);
  const query = { sourceId: sources.sort().join("|"), limit: MOST };
  const { data: board } = useQuery({
    queryKey: ["bulletins", query],
    queryFn: ({ signal }) => answer(api.GET("/flow/bulletin-board", { params: { query }, signal })),
    enabled: sources.length > 0,
    refetchInterval: REFRESH_MS,
  });

  const errors = new Map<string, Mark>(); // one a second for each component
  const note = (iso: string, source = "", name = "", message = ""): void => {
    const time = Date.parse(iso);
    errors.set(`${source} ${Math.floor(time / 1000)}`, { kind: "error", time, text: source === id ? message : `${name}: ${message}` });
  };
  for (const { first, last, componentId, componentName, message, count } of problems) {
    if (count > 1) note(first, componentId, componentName, `The first of ${count} like: ${message}`);
    note(last, componentId, componentName, message);
  }
  for (const { timestampIso, sourceId, bulletin } of board?.bulletinBoard.bulletins ?? []) {
    if (bulletin.level === "ERROR") note(timestampIso, sourceId, bulletin.sourceName, bulletin.message);
  }
  const edits = (archive?.versions ?? [])
    .filter(({ changes }) =>
      changes.some(({ fields }) => fields.length === 0 || fields.some(({ of, name }) => of || !cosmetic.includes(name))),
    )
    .map(({ time, label }): Mark => ({ kind: "change", time: Date.parse(time), text: label }));
  return [...edits, ...errors.values()].sort((a, b) => b.time - a.time);
}
