import type { ComponentType } from "react";

export interface Tab {
  /** The value of the parameter "drawer". */
  name: string;
  label: string;
  /** Loaded when it is first shown. It fills a flex column, and learns what it is about from useSubject. */
  view: ComponentType;
}

/** In the order Queue, Preview, Problems, Provenance, History. */
export const tabs: Tab[] = [];
