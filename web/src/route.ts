import { create } from "zustand";

/**
 * All that a URL says: `#/process-groups/ID?select=ID,ID&panel=NAME&drawer=TAB&pin=ID`.
 *
 * A view keeps its own state in parameters that start with "panel." or "drawer.". A new selection clears the panel's,
 * and the drawer's too unless it is pinned.
 */
export interface Route {
  group: string;
  select: string[];
  params: Params;
}

export type Params = Record<string, string | undefined>;

export function parse(hash: string): Route {
  const [, path = "", query] = /^#?([^?]*)\??(.*)$/.exec(hash) ?? [];
  const [, group = "root", linked] = /^\/process-groups\/([\w-]+)(?:\/\w+\/([\w-]+))?/.exec(path) ?? []; // NiFi links to /Processor/ID
  const { select = linked, ...params } = Object.fromEntries(new URLSearchParams(query));
  return { group, select: select ? select.split(",") : [], params };
}

export function href({ group, select, params }: Route): string {
  const set = Object.entries({ select: select.join(","), ...params }).filter((entry): entry is [string, string] => Boolean(entry[1]));
  const query = new URLSearchParams(set).toString().replaceAll("%2C", ",");
  return `#/process-groups/${group}${query && `?${query}`}`;
}

/** The route that a change leads to. A parameter that it gives as undefined is removed. */
export function next(from: Route, to: Partial<Route>): Route {
  const reselects = to.select !== undefined || to.group !== undefined;
  const changes = (pane: string): boolean => to.params !== undefined && pane in to.params && to.params[pane] !== from.params[pane];
  const outdated = (name: string): boolean =>
    (name.startsWith("panel") && (reselects || changes("panel"))) ||
    (name.startsWith("pin.") && changes("pin")) ||
    (name.startsWith("drawer.") && ((reselects && (!from.params.pin || changes("pin"))) || changes("drawer")));
  const params = { ...Object.fromEntries(Object.entries(from.params).filter(([name]) => !outdated(name))), ...to.params };
  return { group: to.group ?? from.group, select: to.select ?? (to.group === undefined ? from.select : []), params };
}

export const useRoute = create<Route>(() => parse(""));

/** Takes the route from the address bar, now and whenever that changes. */
export function followAddress(): () => void {
  const read = (): void => useRoute.setState(parse(location.hash));
  read();
  addEventListener("popstate", read);
  return () => removeEventListener("popstate", read);
}

/** Goes to another view. Use "replace" for what changes with every key, such as a filter. */
export function navigate(to: Partial<Route>, how: "push" | "replace" = "push"): void {
  const from = useRoute.getState();
  const route = next(from, to);
  if (href(route) === href(from)) return;
  useRoute.setState(route);
  history[how === "push" ? "pushState" : "replaceState"](null, "", location.pathname + href(route));
}

export const select = (ids: string[]): void => navigate({ select: ids });

export const setParams = (params: Params, how?: "push" | "replace"): void => navigate({ params }, how);

export const useParam = (name: string): string | undefined => useRoute((route) => route.params[name]);
