import type { ReactFlowInstance, Viewport } from "@xyflow/react";
import { create } from "zustand";
import { currentScene } from "../api/scene";
import { around, boundsOf, centreOf, encloses, overlaps, type Point, placeOf, placesOf, type Rect, type Size } from "../layout/geometry";
import { usePreferences } from "../preferences";

export const MIN_ZOOM = 0.002;
export const MAX_ZOOM = 2;
/** Below this zoom a card shows only its name, state and problem mark. */
export const DETAIL_ZOOM = 0.5;
const MARGIN = 24;
/** What the breadcrumb and the minimap cover. */
const BREADCRUMB_HEIGHT = 40;
const MINIMAP: Size = { width: 168, height: 132 };
const GROUPS_REMEMBERED = 200;

type Surface = Pick<ReactFlowInstance, "getViewport" | "setViewport">;

let surface: Surface | undefined;
/** React Flow takes clicks a moment before it attaches. */
let noted: Viewport = { x: 0, y: 0, zoom: 1 };

export function attach(instance: Surface): void {
  surface = instance;
}

const viewport = (): Viewport => surface?.getViewport() ?? noted;

export const currentZoom = (): number => viewport().zoom;

export const canvasElement = (): HTMLElement => document.getElementById("canvas") as HTMLElement;

/** The canvas, in the window's coordinates. */
export const frame = (): DOMRect => canvasElement().getBoundingClientRect();

export function toFlow(p: Point): Point {
  const [{ x, y, zoom }, { left, top }] = [viewport(), frame()];
  return { x: (p.x - left - x) / zoom, y: (p.y - top - y) / zoom };
}

export function toWindow(p: Point): Point {
  const [{ x, y, zoom }, { left, top }] = [viewport(), frame()];
  return { x: p.x * zoom + x + left, y: p.y * zoom + y + top };
}

const seenThrough = ({ x, y, zoom }: Viewport, { width, height }: Size): Rect => ({
  x: -x / zoom,
  y: -y / zoom,
  width: width / zoom,
  height: height / zoom,
});

/** The part of the group that is in view. */
export const inView = (): Rect => seenThrough(viewport(), frame());

/** Where cards are drawn in full: the view and a margin, or nowhere if it is zoomed out. It changes rarely, so a pan draws little. */
const useDetailed = create<{ area?: Rect }>(() => ({}));

export const useIsNear = (): boolean => useDetailed(({ area }) => area !== undefined);

export const useDetail = (place: Rect): boolean => useDetailed(({ area }) => area !== undefined && overlaps(area, place));

export function noteViewport(now: Viewport): void {
  noted = now;
  const seen = seenThrough(now, { width: innerWidth, height: innerHeight }); // the canvas's own size would cost a layout
  const { area } = useDetailed.getState();
  if (now.zoom < DETAIL_ZOOM) {
    if (area) useDetailed.setState({ area: undefined });
  } else if (!area || !encloses(area, seen)) {
    useDetailed.setState({ area: around(centreOf(seen), { width: seen.width + 600, height: seen.height + 600 }) });
  }
}

export function remember(group: string, now: Viewport): void {
  const others = Object.entries(usePreferences.getState().viewports).filter(([id]) => id !== group);
  usePreferences.setState({ viewports: Object.fromEntries([...others.slice(1 - GROUPS_REMEMBERED), [group, now]]) });
}

/** The viewport that shows all of some bounds where nothing covers them: above the minimap or beside it, whichever is larger. */
function fitted(bounds: Rect): Viewport {
  const { width, height } = frame();
  const within = (area: Size): Viewport => {
    const zoom = Math.max(MIN_ZOOM, Math.min(1, (area.width - 2 * MARGIN) / bounds.width, (area.height - 2 * MARGIN) / bounds.height));
    const { x, y } = centreOf(bounds);
    return { x: Math.round(area.width / 2 - x * zoom), y: Math.round(area.height / 2 - y * zoom), zoom };
  };
  const above = within({ width, height: height - MINIMAP.height });
  const beside = within({ width: width - MINIMAP.width, height: height - BREADCRUMB_HEIGHT });
  return beside.zoom > above.zoom ? beside : above;
}

function wholeGroup(): Viewport {
  const scene = currentScene();
  return fitted(boundsOf([...placesOf(scene), ...Object.values(scene.wires).flatMap(({ bends }) => bends)]));
}

/** How a group opens: as it was left, unless that would show none of it. */
export function openingViewport(): Viewport {
  const scene = currentScene();
  const last = usePreferences.getState().viewports[scene.id];
  return last && placesOf(scene).some((place) => overlaps(place, seenThrough(last, frame()))) ? last : wholeGroup();
}

const go = (to: Viewport): void => void surface?.setViewport(to);

export const fit = (): void => go(wholeGroup());

export function centreOn({ x, y }: Point, zoom = currentZoom()): void {
  const { width, height } = frame();
  go({ x: Math.round(width / 2 - x * zoom), y: Math.round(height / 2 - y * zoom), zoom });
}

export const zoomTo = (zoom: number): void => centreOn(centreOf(inView()), Math.max(MIN_ZOOM, Math.min(MAX_ZOOM, zoom)));

export function panBy({ x, y }: Point): void {
  const now = viewport();
  if (x !== 0 || y !== 0) go({ x: now.x + x, y: now.y + y, zoom: now.zoom });
}

const boundsOfParts = (ids: string[]): Rect | undefined => {
  const places = ids.flatMap((id) => placeOf(currentScene(), id) ?? []);
  return places.length > 0 ? boundsOf(places) : undefined;
};

/** Pans as little as it takes to bring some parts into view and out from under the minimap, if they fit. */
export function keepInView(ids: string[]): void {
  const bounds = boundsOfParts(ids);
  if (!bounds) return;
  const [seen, zoom] = [inView(), currentZoom()];
  const lacking = (start: number, length: number, from: number, room: number): number =>
    length > room ? 0 : Math.max(0, from - start) - Math.max(0, start + length - from - room);
  const x = lacking(bounds.x, bounds.width, seen.x, seen.width);
  const y = lacking(bounds.y, bounds.height, seen.y, seen.height - BREADCRUMB_HEIGHT / zoom);
  const pan = { x: x * zoom + Math.sign(x) * MARGIN, y: y * zoom + Math.sign(y) * MARGIN };
  const [left, top] = [(bounds.x - seen.x) * zoom + pan.x, (bounds.y - seen.y) * zoom + pan.y];
  const [across, down] = [
    left + (bounds.width - seen.width) * zoom + MINIMAP.width,
    top + (bounds.height - seen.height) * zoom + MINIMAP.height,
  ];
  if (across > 0 && down > 0) {
    if (down <= top && (down <= across || across > left)) pan.y -= down;
    else if (across <= left) pan.x -= across;
  }
  panBy({ x: Math.round(pan.x), y: Math.round(pan.y) });
}

/** Brings some parts into view, large enough to read if they fit. */
export function bringIntoView(ids: string[]): void {
  const bounds = boundsOfParts(ids);
  if (bounds && (currentZoom() < DETAIL_ZOOM || !encloses(inView(), bounds))) go(fitted(bounds));
}
