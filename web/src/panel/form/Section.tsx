import type { ReactNode } from "react";
import { Headings } from "./filter";
import classes from "./form.module.css";

/** A titled part of a form. It hides while the filter leaves none of its fields. */
export function Section({ title, tools, children }: { title: string; tools?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <section className={classes.section}>
      <div className={classes.heading}>
        <h3>{title}</h3>
        {tools}
      </div>
      <Headings value={title}>{children}</Headings>
    </section>
  );
}
