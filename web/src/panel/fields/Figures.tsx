import { Fragment, type ReactNode } from "react";
import classes from "./fields.module.css";

/** Names with their values. */
export function Figures({ rows, live }: { rows: [string, ReactNode][]; live?: boolean }): ReactNode {
  return (
    <dl className={`${classes.figures} ${live ? "figures" : ""}`}>
      {rows.map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}
