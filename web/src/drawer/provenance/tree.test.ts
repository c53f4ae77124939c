import { expect, test } from "vitest";
import { parseSearch } from "../parts/terms";
import type { Event } from "./event";
import { stepsOf } from "./tree";

/** Events from lines of a type, a FlowFile and its parents. */
const history = (...lines: string[]): Event[] =>
  lines.map((line, i) => {
    const [eventType, file, ...parentUuids] = line.split(" ");
    const childUuids = parentUuids.length > 0 ? [file] : [];
    return { id: `${i}`, eventId: i, eventType, filename: file, flowFileUuid: parentUuids[0] ?? file, parentUuids, childUuids } as Event;
  });

const drawn = (events: Event[], uuid: string, ...toggled: string[]): string[] =>
  stepsOf(events, uuid, new Set(toggled)).map(
    ({ event, depth, branches, open, isBranch }) =>
      `${"  ".repeat(depth)}${isBranch ? event.filename : event.eventType}${branches ? (open ? " -" : " +") : ""}`,
  );

const splitAndJoin = history("RECEIVE a", "DROP a", "FORK b a", "FORK c a", "DROP b", "DROP c", "JOIN d b c", "SEND d", "REPLAY e a");

test("forks come before the end of their parent, and a join is told in full once", () => {
  expect(drawn(splitAndJoin, "a")).toEqual([
    "RECEIVE",
    "FORK -",
    "  b -",
    "    JOIN -",
    "      SEND",
    "    DROP",
    "  c -",
    "    JOIN +",
    "    DROP",
    "DROP",
    "REPLAY -",
  ]);
  expect(drawn(splitAndJoin, "a", "2")).toEqual(["RECEIVE", "FORK +", "DROP", "REPLAY -"]);
});

test("a child's story starts with its parent's, and a join opens to each parent's", () => {
  expect(drawn(splitAndJoin, "b").slice(0, 3)).toEqual(["RECEIVE", "FORK", "JOIN -"]);
  expect(drawn(splitAndJoin, "d", "3p")).toEqual(["JOIN -", "  b -", "    RECEIVE", "    FORK", "  c +", "SEND"]);
});

test("a large fork starts shut, and each row has a key of its own", () => {
  const events = history("RECEIVE a", ...Array.from({ length: 500 }, (_, i) => `FORK c${i} a`));
  expect(drawn(events, "a")).toEqual(["RECEIVE", "FORK +"]);
  expect(new Set(stepsOf(events, "a", new Set(["1"])).map(({ key }) => key)).size).toBe(502);
});

test("a search has terms and words", () => {
  expect(parseSearch('late region=e* "unit price"!="a b" error= "x=y" http://h/?a=1')).toEqual({
    terms: [
      { name: "region", pattern: "e*", inverse: false },
      { name: "unit price", pattern: "a b", inverse: true },
      { name: "error", pattern: "*", inverse: false },
    ],
    text: "late x=y http://h/?a=1",
  });
});
