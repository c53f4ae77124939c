import type { ReactNode } from "react";
import classes from "./content.module.css";

export interface Choosing<T> {
  label: string;
  value: T;
  /** Each value with its name. */
  options: [T, string][];
  onChange: (value: T) => void;
}

/** A choice among a few, small enough for a bar. */
export function Toggle<T extends string>({ label, value, options, onChange }: Choosing<T>): ReactNode {
  return (
    <fieldset aria-label={label} className={classes.toggle}>
      {options.map(([option, name]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {name}
        </button>
      ))}
    </fieldset>
  );
}
