import { expect, test } from "vitest";
import { rank } from "./rank";

const items = [
  { name: "UnpackContent", tags: ["unzip", "tar"], text: "Takes the files out of an archive." },
  { name: "ConvertJSONToSQL", tags: ["database"] },
  { name: "SplitJson" },
  { name: "GetFile", text: "Turns each file into a FlowFile." },
];

test.each([
  ["unzip", ["UnpackContent"]],
  ["json", ["SplitJson", "ConvertJSONToSQL"]],
  ["file", ["GetFile", "UnpackContent"]],
  ["get file", ["GetFile"]],
  ["kafka", []],
])("%s finds %j", (query, names) => {
  expect(rank(query, items).map(({ name }) => name)).toEqual(names);
});
