import { expect, test } from "vitest";
import { type Chart, describe } from "./charts";

test("a chart is put in words", () => {
  const chart: Chart = { title: "Size", unit: "bytes", lines: { a: "In", b: "Out" } };
  const points = [1, 2048, 5].map((a, time) => ({ time, metrics: { a, b: 7 } }));
  expect(describe(chart, points, (time) => `t${time}`)).toBe("In: now 5 B, at least 1 B, at most 2 KB at t1. Out: 7 B throughout.");
});
