import { Textarea } from "@mantine/core";
import type { ReactNode } from "react";

export interface ValueFieldProps {
  /** The id of the element that takes the focus. */
  id: string;
  /** Its accessible name. The caller draws the visible one. */
  label: string;
  value: string;
  onChange: (value: string) => void;
  placeholder?: string;
  /** The processor or service that has the property. It may exist only in a draft. */
  componentId: string;
  property: string;
  /** What the property's expressions can see. */
  expressions: "none" | "environment" | "attributes";
  invalid?: boolean;
  describedBy?: string;
}

/** A growing field for any text property. */
export function ValueField({ id, label, value, onChange, placeholder, invalid, describedBy }: ValueFieldProps): ReactNode {
  return (
    <Textarea
      autosize
      id={id}
      aria-label={label}
      aria-describedby={describedBy}
      error={invalid}
      placeholder={placeholder}
      value={value}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}
