import { type ComponentType, lazy } from "react";

export interface Tab {
  /** The value of the parameter "drawer". */
  name: string;
  label: string;
  /** Loaded when it is first shown. It fills a flex column, and learns what it is about from useSubject. */
  view: ComponentType;
  /** The value of "drawer.scope" with which it leaves the subject aside. */
  wide?: "all" | "node";
}

/** In the order Queue, Preview, Problems, Provenance, History. */
export const tabs: Tab[] = [
  { name: "queue", label: "Queue", view: lazy(() => import("./queue/QueueTab")) },
  { name: "preview", label: "Preview", view: lazy(() => import("../preview/Preview")) },
  { name: "problems", label: "Problems", wide: "all", view: lazy(() => import("./problems/ProblemsTab")) },
  { name: "provenance", label: "Provenance", wide: "all", view: lazy(() => import("./provenance/ProvenanceTab")) },
  { name: "history", label: "History", wide: "all", view: lazy(() => import("./history/HistoryTab")) },
  { name: "charts", label: "Charts", wide: "node", view: lazy(() => import("./charts/ChartsTab")) },
];
