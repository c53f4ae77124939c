import type { UseQueryResult } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { useLive } from "../../api/live";

/** The least time between two fetches. A slow one is followed by a pause of twice its length, so a deep queue is not read all the time. */
const PAUSE_MS = 500;
/** What is pushed along with the figures may take the view away, as the dismissal of its problem does. */
const SETTLE_MS = 50;

const pause = (millis: number): Promise<void> => new Promise((wake) => setTimeout(wake, millis));

/** Fetches again whenever the figures of a part change: its own if it is in the open group, else those of the whole flow. */
export function useFollow(id: string, query: Pick<UseQueryResult, "refetch" | "isFetching" | "isEnabled">): void {
  const latest = useRef(query);
  latest.current = query;
  useEffect(() => {
    let [due, busy, ended] = [false, false, false];
    const work = async (): Promise<void> => {
      busy = true;
      await pause(SETTLE_MS);
      while (due && !ended) {
        const { refetch, isFetching, isEnabled } = latest.current;
        due = isFetching; // a fetch that is under way may have begun before the change
        const began = performance.now();
        if (isEnabled) await refetch({ cancelRefetch: false });
        await pause(Math.max(PAUSE_MS, 2 * (performance.now() - began)));
      }
      busy = false;
    };
    const stop = useLive.subscribe((now, before) => {
      due ||= (now.cards[id] ?? now.overall) !== (before.cards[id] ?? before.overall);
      if (due && !busy) work();
    });
    return () => {
      ended = true;
      stop();
    };
  }, [id]);
}
