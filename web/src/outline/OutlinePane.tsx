import { CloseButton } from "@mantine/core";
import { lazy, type ReactNode } from "react";
import { focusCanvas } from "../canvas/focus";
import { setParams, useParam } from "../route";
import { View } from "../shell/View";
import classes from "./outline.module.css";

const Tree = lazy(() => import("./Tree"));

export function closeOutline(): void {
  setParams({ outline: undefined });
  focusCanvas();
}

/** The pane at the left, which the parameter "outline" opens. No selection closes it. */
export function OutlinePane(): ReactNode {
  return (
    useParam("outline") && (
      <section
        id="outline"
        aria-label="Outline"
        className={classes.pane}
        onKeyDown={(event) => {
          if (event.key !== "Escape") return;
          event.preventDefault();
          closeOutline();
        }}
      >
        <div className={classes.header}>
          <h2>Outline</h2>
          <CloseButton aria-label="Close the outline" c="var(--dim)" onClick={closeOutline} />
        </div>
        <View>
          <Tree />
        </View>
      </section>
    )
  );
}
