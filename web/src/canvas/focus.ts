import { currentScene, useScenes } from "../api/scene";
import { navigate, type Params, select, setParams, useRoute } from "../route";
import { bringIntoView, canvasElement, keepInView } from "./viewport";

/** Focuses what a selector finds, as soon as it has been drawn. It gives up if the user goes elsewhere first. */
export function focusSoon(selector: string, frames = 180, from = document.activeElement): void {
  requestAnimationFrame(() => {
    const element = document.querySelector<HTMLElement>(selector);
    if (element) element.focus({ preventScroll: true });
    else if (frames > 0 && [from, document.body].includes(document.activeElement)) focusSoon(selector, frames - 1, from);
  });
}

export const focusPart = (id: string): void => focusSoon(`[data-part="${CSS.escape(id)}"][tabindex]`);

/** Focuses the selection, or else the canvas itself. */
export function focusCanvas(): void {
  const [id] = useRoute.getState().select;
  const part = id && document.querySelector<HTMLElement>(`[data-part="${CSS.escape(id)}"][tabindex]`);
  (part || canvasElement()).focus({ preventScroll: true });
}

/** Opens the panel of the selection, and focuses the element in it that has data-autofocus. */
export function focusPanel(): void {
  setParams({ panel: undefined });
  focusSoon("#panel [data-autofocus]");
}

/** Selects parts of the open group, and gives the first the focus. */
export function take(ids: string[]): void {
  select(ids);
  keepInView(ids);
  if (ids[0]) focusPart(ids[0]);
}

export function enter(group: string, ids: string[] = []): void {
  navigate({ group, select: ids, params: ids.length > 0 ? { panel: "closed" } : {} });
  canvasElement().focus();
}

/** Goes to some parts of any group, as from a search or a problem: selects them and brings them into view. */
export function goTo(group: string, ids: string[], params: Params = {}): void {
  const isOpen = currentScene().id === group;
  navigate({ group: isOpen ? undefined : group, select: ids, params });
  const arrive = (): void =>
    void requestAnimationFrame(() => {
      bringIntoView(ids);
      if (ids[0]) focusPart(ids[0]);
    });
  const stop = useScenes.subscribe(({ scene }) => {
    stop();
    if (!isOpen && scene?.id === group) arrive();
  });
  if (isOpen) arrive();
}
