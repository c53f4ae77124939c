import type { ReactNode } from "react";
import { useLive } from "../../api/live";
import { age } from "../../format";
import { useNow } from "../../ui/useNow";

const clock = new Intl.DateTimeFormat("en", { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" });
const day = new Intl.DateTimeFormat("en", { month: "short", day: "numeric" });

export const timeOfDay = (millis: number): string => `${clock.format(millis)}.${`${millis % 1000}`.padStart(3, "0")}`;

export const isToday = (millis: number): boolean => new Date(millis).toDateString() === new Date().toDateString();

/** A time in the browser's zone, with its day unless that is today. */
export const moment = (millis: number, precise = true): string =>
  `${isToday(millis) ? "" : `${day.format(millis)} `}${precise ? timeOfDay(millis) : clock.format(millis)}`;

/** How long ago the server's clock showed a time. */
export function Since({ time }: { time: string }): ReactNode {
  return age(useNow() + useLive.getState().skew - Date.parse(time));
}
