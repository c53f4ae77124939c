import { expect, test } from "vitest";
import { compare } from "./changes";
import { choiceText, parseChoice } from "./choice";
import { hexRows } from "./hex";

test("changed attributes come first, and an empty value is not a missing one", () => {
  expect(compare({ a: "1", b: "", constructor: "x", d: "new" }, { a: "1", d: "old", e: "" })).toEqual([
    { name: "b", value: "", change: "added" },
    { name: "constructor", value: "x", change: "added" },
    { name: "d", value: "new", before: "old", change: "changed" },
    { name: "e", before: "", change: "removed" },
    { name: "a", value: "1" },
  ]);
  expect(compare({ n10: "", n9: "" })).toEqual([
    { name: "n9", value: "" },
    { name: "n10", value: "" },
  ]);
});

test("a choice comes back from its text", () => {
  expect(parseChoice(choiceText({ sheet: "2026 & Q=1", page: 0, entry: 3, format: undefined }))).toEqual({
    sheet: "2026 & Q=1",
    page: 0,
    entry: 3,
  });
});

test("a short last row of bytes keeps the columns", () => {
  expect(hexRows(new Uint8Array([0x3c, 0, 0xff]), 4096, 2)).toEqual([
    ["00001000", "3c 00", "<·"],
    ["00001002", "ff   ", "·"],
  ]);
});
