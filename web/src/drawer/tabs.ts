import { type ComponentType, lazy } from "react";

export interface Tab {
  /** The value of the parameter "drawer". */
  name: string;
  label: string;
  /** Loaded when it is first shown. It fills a flex column, and learns what it is about from useSubject. */
  view: ComponentType;
}

/** In the order Queue, Preview, Problems, Provenance, History. */
export const tabs: Tab[] = [
  { name: "queue", label: "Queue", view: lazy(() => import("./queue/QueueTab")) },
  { name: "preview", label: "Preview", view: lazy(() => import("../preview/Preview")) },
  { name: "problems", label: "Problems", view: lazy(() => import("./problems/ProblemsTab")) },
  { name: "provenance", label: "Provenance", view: lazy(() => import("./provenance/ProvenanceTab")) },
  { name: "history", label: "History", view: lazy(() => import("./history/HistoryTab")) },
  { name: "charts", label: "Charts", view: lazy(() => import("./charts/ChartsTab")) },
];
