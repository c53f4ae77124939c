import { expect, test } from "vitest";
import { fieldName, fromDifference, valueText } from "./words";

test("settings are put in words, and properties left as they are", () => {
  expect([{ name: "flowFileExpiration" }, { name: "penaltyDuration" }, { name: "myName", of: "properties" }].map(fieldName)).toEqual([
    "FlowFile expiration",
    "Penalty duration",
    "myName",
  ]);
  expect(valueText("PROCESSOR", { name: "scheduledState", old: "ENABLED" }, "old")).toBe("Stopped");
  expect(valueText("CONNECTION", { name: "bends", new: '[{"x":1,"y":2},{"x":3,"y":4}]' }, "new")).toBe("(1, 2), (3, 4)");
  expect(valueText("CONNECTION", { name: "bends", old: "[]" }, "old")).toBeUndefined();
  expect(valueText("PROCESSOR", { name: "position", of: "properties", new: "{" }, "new")).toBe("{");
  expect(valueText("PROCESSOR", { name: "Reader", of: "properties", new: "id", newName: "CSV" }, "new")).toBe("CSV");
});

test("long texts are shown from just before they differ", () => {
  expect(fromDifference("abcdefgh1", "abcdefgh2", 2)).toEqual(["…gh1", "…gh2"]);
  expect(fromDifference("ab1", "ab2", 2)).toBeUndefined();
});
