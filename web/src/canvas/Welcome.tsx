import type { ReactNode } from "react";
import { Empty } from "../ui/Empty";
import classes from "./canvas.module.css";

/** What an empty group shows. */
export function Welcome(): ReactNode {
  return (
    <div className={classes.welcome}>
      <Empty title="This group is empty">Double-click to add a processor, or drop a flow definition here.</Empty>
    </div>
  );
}
