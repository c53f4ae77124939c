import type { ReactNode } from "react";
import classes from "./ui.module.css";

/** Stands where a view has nothing to show, and says why or what to do. */
export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className={classes.empty}>
      <strong>{title}</strong>
      {children}
    </div>
  );
}
