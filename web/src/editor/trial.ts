import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, type UseQueryResult, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { answer } from "../api/client";
import { useScene } from "../api/scene";

/** How long typing must pause before the server is asked. */
const PAUSE_MS = 150;

/** An answer, and the request that it is to. */
export interface Tried<Body, Answer> {
  body: Body;
  answer: Answer;
}

/**
 * Asks the server about a draft whenever typing pauses or the flow changes, and keeps the last answer meanwhile.
 * Its key does not start with "flow", since an edit waits for those queries. With no body it asks nothing.
 */
export function useTrial<Body, Answer>(
  name: string,
  body: Body | undefined,
  ask: (body: Body, signal: AbortSignal) => Promise<{ data?: Answer }>,
  again?: (last: Answer) => number | false,
): UseQueryResult<Tried<Body, Answer>> {
  const version = useScene((scene) => scene.version);
  const now = JSON.stringify(body);
  const [paused] = useDebouncedValue(now, PAUSE_MS);
  const spelt = now && (paused ?? now);
  const settled = useMemo((): Body => spelt && JSON.parse(spelt), [spelt]);
  return useQuery({
    queryKey: ["trial", name, version, spelt],
    queryFn: async ({ signal }) => ({ body: settled, answer: await answer(ask(settled, signal)) }),
    enabled: spelt !== undefined,
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.data && again ? again(state.data.answer) : false),
    gcTime: 0,
  });
}
