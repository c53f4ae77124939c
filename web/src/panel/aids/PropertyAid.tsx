import type { ReactNode } from "react";

export interface PropertyAidProps {
  /** The processor or service that has the property. It may exist only in a draft. */
  componentId: string;
  /** Its class. */
  type: string;
  /** The name of a declared property or of an added one. */
  property: string;
  /** The draft's values, by property. */
  values: Record<string, string | null | undefined>;
  /** Sets this property in the draft. */
  onChange: (value: string) => void;
}

/** Whatever belongs under one property, or nothing. */
export function PropertyAid(_: PropertyAidProps): ReactNode {
  return null;
}
