import { expect, test } from "vitest";
import { href, next, parse } from "./route";

test("a route comes back from its URL", () => {
  const route = { group: "g-1", select: ["a", "b"], params: { drawer: "queue", "drawer.filter": "name=a&b #1" } };
  expect(parse(href(route))).toEqual(route);
});

test("NiFi's links open, and anything else is the root", () => {
  expect(parse("#/process-groups/g/Processor/p")).toMatchObject({ group: "g", select: ["p"] });
  expect(parse("#/../x").group).toBe("root");
});

test("a selection clears the panel's state, and the drawer's unless it is pinned", () => {
  const params = { panel: "service", "panel.id": "s", drawer: "queue", "drawer.file": "f" };
  const after = (pin?: string) => next({ group: "g", select: [], params: { ...params, pin } }, { select: ["a"] }).params;
  expect(after()).toEqual({ drawer: "queue" });
  expect(after("q")).toEqual({ drawer: "queue", "drawer.file": "f", pin: "q" });
});
