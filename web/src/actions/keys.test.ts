import { expect, test } from "vitest";
import { spell } from "./keys";

test.each([
  [{ key: "Z", metaKey: true, shiftKey: true }, "Mod+Shift+Z"],
  [{ key: "?", shiftKey: true }, "?"],
  [{ key: "1", shiftKey: true }, "1"],
  [{ key: "Backspace" }, "Delete"],
  [{ key: "F10", shiftKey: true }, "Shift+F10"],
])("%j is %s", (press, keys) => {
  expect(spell({ ctrlKey: false, metaKey: false, shiftKey: false, altKey: false, ...press })).toBe(keys);
});
