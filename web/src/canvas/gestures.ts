import { create } from "zustand";
import type { Point } from "../layout/geometry";
import type { Guide } from "../layout/snap";

/** What the canvas shows besides the flow. None of it is in the URL. */
interface Gestures {
  guides: Guide[];
  /** The line of a connection that is being drawn. */
  drawing?: Point[];
  /** The part that would take what is being dragged. */
  taker?: string;
  /** The connection under the pointer, which shows its bends. */
  hovered?: string;
  /** The node whose name or text is being edited in place. */
  renaming?: string;
  /** The selection, while its box is being drawn. */
  boxed?: string[];
  /** The nodes that the next paste moves. */
  cut?: { group: string; ids: string[] };
  /** The parts on the path that a FlowFile took. */
  lit?: ReadonlySet<string>;
}

export const useGestures = create<Gestures>(() => ({ guides: [] }));

/** Lights some components, and the connections between them. Without any, it puts the light out. */
export const light = (ids?: string[]): void => useGestures.setState({ lit: ids && new Set(ids) });

/** The id of the card, connection or connection's label that an element is part of. */
export const partOf = (element: EventTarget | null): string | undefined =>
  element instanceof Element ? (element.closest("[data-part]")?.getAttribute("data-part") ?? undefined) : undefined;

/** The ids of the parts at a point of the window, the uppermost first. */
export const partsAt = ({ x, y }: Point): string[] => document.elementsFromPoint(x, y).flatMap((element) => partOf(element) ?? []);
