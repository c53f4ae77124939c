import { CloseButton } from "@mantine/core";
import type { ReactNode } from "react";
import { focusCanvas } from "../canvas/focus";
import { setParams } from "../route";
import classes from "./frame.module.css";

export function closePanel(): void {
  setParams({ panel: "closed" });
  focusCanvas();
}

interface Props {
  /** A text becomes the heading. Anything else brings its own. */
  title: ReactNode;
  /** Buttons before Close. */
  tools?: ReactNode;
  /** Stays below the title while the rest scrolls. */
  header?: ReactNode;
  footer?: ReactNode;
  children?: ReactNode;
}

/** The frame of every view in the side panel. Enter on the canvas and F6 focus the element in it that has data-autofocus. */
export function PanelFrame({ title, tools, header, footer, children }: Props): ReactNode {
  return (
    <>
      <div className={classes.header}>
        <div className={classes.title}>
          {typeof title === "string" ? <h2>{title}</h2> : title}
          {tools}
          <CloseButton aria-label="Close the panel" c="var(--dim)" onClick={closePanel} />
        </div>
        {header}
      </div>
      <div className={classes.body}>{children}</div>
      {footer && <div className={classes.footer}>{footer}</div>}
    </>
  );
}
