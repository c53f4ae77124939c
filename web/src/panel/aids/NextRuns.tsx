import { IconCalendarTime } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { api } from "../../api/client";
import { useLive } from "../../api/live";
import { parameterSteps } from "../../editor/context";
import { Note } from "../../editor/Note";
import { useTrial } from "../../editor/trial";
import { age } from "../../format";
import { useNow } from "../../ui/useNow";
import { useForm } from "../form/form";
import classes from "./aids.module.css";

const day = new Intl.DateTimeFormat("en-GB", { weekday: "short", day: "numeric", month: "short", year: "numeric", timeZone: "UTC" });

/** A moment in RFC 3339, as the server's clocks will show it. */
function Run({ time, now }: { time: string; now: number }): ReactNode {
  return (
    <li>
      <time dateTime={time}>
        <span className={classes.day}>{day.format(new Date(time.slice(0, 10))).replace(",", "")}</span> {time.slice(11, 19)}
      </time>
      <span className={classes.dim}>in {age(Date.parse(time) - now)}</span>
    </li>
  );
}

/** The next runs of a processor's CRON schedule. What is wrong with the text is for the form to say. */
export function NextRuns({ cron, componentId }: { cron: string; componentId: string }): ReactNode {
  const now = useNow() + useLive.getState().skew;
  const trial = useTrial(
    "next runs",
    { processorId: componentId, cron, steps: parameterSteps(useForm()) },
    (body, signal) => api.POST("/millrace/aids/next-runs", { body, signal }),
    ({ runs: [first] }) => first !== undefined && (Date.parse(first) - now < 60_000 ? 1000 : 30_000),
  );
  const { runs, zone, error } = trial.data?.answer ?? {};
  if (trial.error) return <Note level="error">{trial.error.message}</Note>;
  if (!runs || error) return null;
  if (runs.length === 0) return <Note level="warning">This schedule never runs again.</Note>;
  return (
    <div className={classes.aid}>
      <div className={classes.head}>
        <IconCalendarTime size={14} aria-hidden />
        <span>Next runs, in the server’s time zone: {zone}</span>
      </div>
      <ol aria-label="Next runs" className={`${classes.rows} ${classes.indented}`}>
        {runs.map((time) => (
          <Run key={time} time={time} now={now} />
        ))}
      </ol>
    </div>
  );
}
