/** The FlowFile on which a component's expressions, aids and preview are tried. */

import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { create } from "zustand";
import { answer, api, queries, type Schemas } from "../api/client";
import { useLive } from "../api/live";
import { useScene } from "../api/scene";

export interface Sample {
  origin: "queued" | "past" | "pasted";
  filename: string;
  input: Schemas["SampleInput"];
  size?: number;
  millis?: number;
}

/** What a user has picked and pasted, by component. It is their data, so it stays out of the URL and of the browser's storage. */
export const useChoices = create<{ picked: Record<string, Sample>; pasted: Record<string, Sample> }>(() => ({ picked: {}, pasted: {} }));

export function pickSample(owner: string, sample: Sample): void {
  useChoices.setState(({ picked, pasted }) => ({
    picked: { ...picked, [owner]: sample },
    pasted: sample.origin === "pasted" ? { ...pasted, [owner]: sample } : pasted,
  }));
}

/** The queued FlowFiles, and then the past ones. */
export async function offeredSamples(id: string): Promise<Sample[]> {
  const list = await answer(api.GET("/millrace/samples/{id}", { params: { path: { id } } }));
  return (["queued", "past"] as const).flatMap((origin) => list[origin].map(({ sample, ...rest }) => ({ origin, input: sample, ...rest })));
}

/** The last default of each component, for what asks outside of rendering. */
const defaults = (owner: string): Sample[] | undefined =>
  queries.getQueriesData<Sample[]>({ queryKey: ["samples", owner], type: "active" })[0]?.[1];

/** The sample as it is now, or null if there is none. */
export const currentSample = async (owner: string): Promise<Sample | null> =>
  useChoices.getState().picked[owner] ?? (defaults(owner) ?? (await offeredSamples(owner)))[0] ?? null;

/** Whether FlowFiles wait before a component of the open group that does not run. */
function useWaiting(id: string): boolean {
  const wires = useScene((scene) => scene.wires);
  const inputs = useMemo(() => Object.values(wires).filter(({ to }) => to.node === id), [wires, id]);
  return useLive(({ cards }) => cards[id]?.runStatus !== "Running" && inputs.some((wire) => cards[wire.id]?.queued?.count));
}

/**
 * The sample of a component: null if there is none, and undefined until that is known.
 * The default stays the same while a running flow moves on, so that results hold still.
 */
export function useSample(owner: string, wanted = true): Sample | null | undefined {
  const picked = useChoices((choices) => choices.picked[owner]);
  const { data, isError } = useQuery({
    queryKey: ["samples", owner, useWaiting(owner)],
    queryFn: () => offeredSamples(owner),
    enabled: wanted && !picked,
    placeholderData: (last, query) => (query?.queryKey[1] === owner ? last : undefined),
    refetchInterval: ({ state }) => (state.data?.length ? false : 2000),
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 1000,
  });
  if (!wanted) return null;
  return picked ?? (data || isError ? (data?.[0] ?? null) : undefined);
}

export const contentQuery = (body: Sample["input"]) => ({
  queryKey: ["sample", body],
  queryFn: () => answer(api.POST("/millrace/sample", { body })),
  staleTime: 10_000,
  gcTime: 10_000,
});
