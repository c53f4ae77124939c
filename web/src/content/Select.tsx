import type { ReactNode } from "react";
import classes from "./content.module.css";
import type { Choosing } from "./Toggle";

/** A choice among many, small enough for a bar. */
export function Select<T extends string>({ label, value, options, onChange }: Choosing<T>): ReactNode {
  return (
    <select aria-label={label} className={classes.select} value={value} onChange={({ target }) => onChange(target.value as T)}>
      {options.map(([option, name]) => (
        <option key={option} value={option}>
          {name}
        </option>
      ))}
    </select>
  );
}
