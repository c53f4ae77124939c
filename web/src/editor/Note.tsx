import { IconAlertCircleFilled, IconAlertTriangleFilled } from "@tabler/icons-react";
import type { ReactNode } from "react";
import classes from "./editor.module.css";

/** A warning or an error under a field. */
export function Note({ level, children }: { level: "warning" | "error"; children: ReactNode }): ReactNode {
  const Shape = level === "error" ? IconAlertCircleFilled : IconAlertTriangleFilled;
  return (
    <div className={classes.note} data-level={level}>
      <Shape size={14} role="img" aria-label={level} />
      <div>{children}</div>
    </div>
  );
}

/** A small action within a line of text. */
export function Remedy({ onClick, children }: { onClick: (button: HTMLElement) => void; children: ReactNode }): ReactNode {
  return (
    <button type="button" className={classes.remedy} onClick={({ currentTarget }) => onClick(currentTarget)}>
      {children}
    </button>
  );
}
