import type { ReactNode } from "react";
import { Toggle } from "../../content/Toggle";
import { setParams, useParam } from "../../route";
import classes from "./parts.module.css";

interface Props {
  label: string;
  /** The start of its bar, and the buttons at the end. */
  title: ReactNode;
  tools: ReactNode;
  /** Lines below the bar. */
  notes?: ReactNode;
  attributes: ReactNode;
  content: ReactNode;
}

/** Attributes beside content. Where there is no room for both, it offers the choice. */
export function Inspector({ label, title, tools, notes, attributes, content }: Props): ReactNode {
  const show = useParam("drawer.show") === "attributes" ? "attributes" : "content";
  return (
    <section aria-label={label} className={classes.detail}>
      <div className={classes.bar}>
        {title}
        <div className={classes.whenNarrow}>
          <Toggle
            label="Show"
            value={show}
            options={[
              ["content", "Content"],
              ["attributes", "Attributes"],
            ]}
            onChange={(value) => setParams({ "drawer.show": value }, "replace")}
          />
        </div>
        {tools}
      </div>
      {notes}
      <div className={classes.panes} data-show={show}>
        <div>{attributes}</div>
        <div>{content}</div>
      </div>
    </section>
  );
}
