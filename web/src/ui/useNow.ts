import { useSyncExternalStore } from "react";

function everySecond(tick: () => void): () => void {
  const timer = setInterval(tick, 1000);
  return () => clearInterval(timer);
}

/** The time, to the second. */
export const useNow = (): number => useSyncExternalStore(everySecond, () => Math.floor(Date.now() / 1000) * 1000);
