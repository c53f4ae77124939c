import type { ComponentProps, ReactNode } from "react";
import classes from "./content.module.css";

/** A box that the keyboard can scroll. */
export function Scroller({ label, ...rest }: { label: string } & ComponentProps<"div">): ReactNode {
  // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it
  // biome-ignore lint/a11y/useSemanticElements: it is no set of fields
  return <div role="group" tabIndex={0} aria-label={label} className={classes.scroller} {...rest} />;
}
