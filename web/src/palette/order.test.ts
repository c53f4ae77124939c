import { expect, test } from "vitest";
import { around, bestFirst } from "./order";

const order = (query: string, ...firsts: string[]) =>
  bestFirst(
    firsts.map((name) => ({ entries: name ? [{ name }] : [] })),
    query,
  ).map(({ entries }) => entries[0]?.name);

test("an exact name comes first, whatever its section", () => {
  expect(order("tidy ", "Tidy the names", "", "Untidy", "Tidy…")).toEqual(["Tidy…", "Tidy the names", "Untidy"]);
  expect(order("start", "START", "Start")).toEqual(["START", "Start"]);
});

test("a match is found as text, and kept in sight", () => {
  expect(around("Path: $.a[0]", "$.A[")).toEqual(["Path: ", "$.a[", "0]"]);
  expect(around("Comments: long before it", "it", 8)).toEqual(["Comm…ore ", "it", ""]);
  expect(around("Name", "")).toEqual(["Name", "", ""]);
});
