import type { Route } from "../route";

/** The panel shows the view that the parameter "panel" names, or without it the selection. "closed" hides it until the next selection. */
export const isPanelOpen = ({ select, params }: Route): boolean =>
  params.panel !== "closed" && (params.panel !== undefined || select.length > 0);
