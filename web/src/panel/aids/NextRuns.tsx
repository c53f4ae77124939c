import type { ReactNode } from "react";

/** The next runs of a processor's CRON schedule. */
export function NextRuns(_: { cron: string; componentId: string }): ReactNode {
  return null;
}
