import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { currentTarget } from "../actions/action";
import { allActions } from "../actions/all";
import { answer, api } from "../api/client";
import { processorTypesQuery } from "../api/types";
import { count } from "../format";
import { serviceTypesQuery } from "../panel/types";
import { rank } from "../rank";
import { useThemeActions } from "../shell/themes";
import { actionEntries, type Entry, type Mode, partEntry, provenanceEntry, typeEntries } from "./entries";
import { bestFirst } from "./order";

const MOST_PARTS = { all: 8, search: 100, status: 200 };
const MOST_TYPES = 5;
const REFRESH_MS = 2000;

export interface Section {
  title: string;
  note?: string;
  /** It ends the list, however well it matches. */
  last?: boolean;
  entries: Entry[];
}

interface Listing {
  sections: Section[];
  /** The sections are not yet those of this text. */
  pending: boolean;
  error: Error | null;
}

/** What the palette lists for a text, the best first. */
export function useSections(mode: Mode, text: string): Listing {
  const [target] = useState(() => currentTarget());
  const state = mode === "all" || mode === "search" ? undefined : mode;
  const query = { q: text, a: target.scene.id, state, limit: state ? MOST_PARTS.status : MOST_PARTS[mode as "all" | "search"] };
  const searches = Boolean(text || state);
  const found = useQuery({
    queryKey: ["flow", "search", query],
    queryFn: ({ signal }) => answer(api.GET("/millrace/search", { params: { query }, signal })),
    enabled: searches,
    placeholderData: keepPreviousData,
    refetchInterval: state && REFRESH_MS,
    gcTime: 0,
  });
  const processors = useQuery(processorTypesQuery);
  const services = useQuery({ ...serviceTypesQuery, throwOnError: false, enabled: mode === "all" });
  const themes = useThemeActions();

  const { parts = [], total = 0 } = (searches && found.data) || {};
  const note = total > parts.length ? `${count(parts.length)} of ${count(total)}. Type more to narrow them.` : undefined;
  const sections: Section[] = [{ title: "In the flow", note, entries: parts.map(partEntry) }];
  if (mode === "all") {
    const actions = [...allActions().filter(({ keys }) => keys !== "Mod+K" && keys !== "Esc"), ...themes];
    const types = [
      ...typeEntries("PROCESSOR", processors.data ?? [], target),
      ...typeEntries("CONTROLLER_SERVICE", services.data ?? [], target),
    ];
    sections.push(
      { title: "Commands", entries: rank(text, actionEntries(actions, target)) },
      { title: "Add", entries: text ? rank(text, types).slice(0, MOST_TYPES) : [] },
    );
  }
  return {
    sections: [...bestFirst(sections, text), ...(text && !state ? [{ title: "Data", last: true, entries: [provenanceEntry(text)] }] : [])],
    pending: searches && (found.isPending || found.isPlaceholderData || processors.isLoading || services.isLoading),
    error: found.error,
  };
}
