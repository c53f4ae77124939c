import { IconArrowUp, IconMaximize, IconSelectAll, IconZoomIn, IconZoomOut, IconZoomReset } from "@tabler/icons-react";
import type { Scene } from "../api/model";
import { enter, goTo } from "../canvas/focus";
import { useGestures } from "../canvas/gestures";
import { canvasElement, currentZoom, fit, zoomTo } from "../canvas/viewport";
import { isPanelOpen } from "../panel/state";
import { select, setParams, useRoute } from "../route";
import { type Action, onNothing, onOne, type Target, theWire } from "./action";

const ZOOM_STEP = 1.25;

export const zoomActions = {
  in: { label: "Zoom in", section: "general", icon: IconZoomIn, keys: "+", run: () => zoomTo(currentZoom() * ZOOM_STEP) },
  out: { label: "Zoom out", section: "general", icon: IconZoomOut, keys: "-", run: () => zoomTo(currentZoom() / ZOOM_STEP) },
  fit: { label: "Fit", section: "general", icon: IconMaximize, keys: "0", run: fit },
  actual: { label: "Actual size", section: "general", icon: IconZoomReset, keys: "1", run: () => zoomTo(1) },
} satisfies Record<string, Action>;

function leave({ path, id }: Scene): void {
  const parent = path.at(-2);
  if (parent) enter(parent.id, [id]);
}

function backOut({ scene }: Target): void {
  const route = useRoute.getState();
  if (useGestures.getState().cut) useGestures.setState({ cut: undefined });
  else if (isPanelOpen(route)) setParams({ panel: "closed" });
  else if (route.params.drawer) setParams({ drawer: undefined });
  else if (route.select.length > 0) {
    select([]);
    canvasElement().focus();
  } else leave(scene);
}

const goToEnd = (label: string, which: "from" | "to"): Action => ({
  label,
  section: "open",
  applies: onOne("CONNECTION"),
  run: (target) => {
    const { node, port } = theWire(target)[which];
    goTo(port ? node : target.scene.id, [port?.id ?? node]);
  },
});

export const viewActions: Action[] = [
  ...Object.values(zoomActions),
  { label: "Close, deselect or leave the group", section: "general", keys: "Esc", run: backOut },
  {
    label: "Select all",
    section: "general",
    icon: IconSelectAll,
    keys: "Mod+A",
    run: ({ scene }) => select([...Object.keys(scene.nodes), ...Object.keys(scene.wires)]),
  },
  {
    label: "Leave group",
    section: "open",
    icon: IconArrowUp,
    applies: (target) => onNothing(target) && target.scene.path.length > 1,
    run: ({ scene }) => leave(scene),
  },
  goToEnd("Go to source", "from"),
  goToEnd("Go to destination", "to"),
];
