// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are NiFi's expressions
import { describe, expect, test } from "vitest";
import { optionsAt, type Vocabulary } from "./completion";
import { marksOf, renamed } from "./marks";
import { parseAttributes } from "./pasted";
import { type Language, offsetOf, spotAfter, tokensOf, unclosedAt } from "./syntax";

const expression = { expressions: true, recordPath: false };
const path = { expressions: true, recordPath: true };
const plain = { expressions: false, recordPath: false };

const coloured = (text: string, language: Language): string =>
  tokensOf(text, language)
    .filter(({ kind }) => kind !== "symbol" && kind !== "brace")
    .map(({ kind, from, to }) => `${kind} ${text.slice(from, to)}`)
    .join(", ");

describe("tokens", () => {
  test.each([
    ["${filename:substring(0, 'a}')}.json", expression, "attribute filename, function substring, literal 0, string 'a}'"],
    ["${'a b':append('${c}!')}", expression, "attribute 'a b', function append, string ', attribute c, string !'"],
    ["${now() # why\n}#{out}", expression, "function now, comment # why, parameter #{out}"],
    ["$${a} ##{b} $$${c} it's", expression, "attribute c"],
    ["${a} #{b}", plain, "parameter #{b}"],
    [
      "concat(/a/'b c'[0], '#{x}', /${f})",
      path,
      "function concat, field a, field 'b c', literal 0, string ', parameter #{x}, string ', attribute f",
    ],
  ])("%s", (text, language, want) => expect(coloured(text, language)).toBe(want));

  test("any text gives tokens that are in order and within it", () => {
    const pieces = ["${", "#{", "}", "'", '"', "\\", ":", "/", "(", "a", "1", "$", "#", "\n", " ", "😀", "-", "."];
    for (let seed = 1, round = 0; round < 3000; round++) {
      const next = (): string => {
        seed = (seed * 48271) % 2147483647;
        return pieces[seed % pieces.length] as string;
      };
      const text = Array.from({ length: 12 }, next).join("");
      const ends = tokensOf(text, round % 2 ? path : expression).flatMap(({ from, to }) => [from + 0.5, to]);
      expect([...ends, text.length], text).toEqual([...ends, text.length].sort((a, b) => a - b));
    }
  });

  test("an expression that is never closed", () => {
    expect(["${a}", "${a} ${b:c('}')", "$${a"].map((text) => unclosedAt(text, expression))).toEqual([undefined, 5, undefined]);
  });

  test("a column counts characters", () => expect(offsetOf("a\n😀😀b", 2, 3)).toBe(6));
});

describe("completion", () => {
  const vocabulary: Vocabulary = {
    functions: async () => ({
      expression: [
        { name: "now", usage: "now()", description: "" },
        { name: "count", usage: "count()", description: "", subject: true },
        { name: "append", usage: "append(text)", description: "", subject: true },
      ],
      recordPath: [{ name: "concat", usage: "concat(text...)", description: "" }],
    }),
    attributes: async () => ({ filename: "a", count: "1", "a b": "" }),
    parameters: () => ({ out: "/out", "my key": "" }),
    fields: async () => [["id"], ["orders"], ["orders", "unit price"]].map((names) => ({ path: names, type: "string" })),
  };
  test.each([
    ["${fi", expression, "filename 'count' 'a b' now()"],
    ["${a: ap", expression, "count() append("],
    ["${a:append('${b:", expression, "count() append("],
    ["${a:append('x:", expression, undefined],
    ["${a:append(", expression, undefined],
    ["x#{o", plain, "out} 'my key'}"],
    ["${", plain, "#{out} #{'my key'}"],
    ["con", path, "concat("],
    ["/", path, "id orders"],
    ["concat(/id, /orders[*][./x > 1]/u", path, "'unit price'"],
    ["//", path, "id orders 'unit price'"],
    ["/orders[*][./", path, "id orders 'unit price'"],
  ])("%s", async (text, language, want) => {
    const spot = spotAfter(text, language);
    expect(spot && (await optionsAt(spot, "", language, vocabulary)).map(({ apply }) => apply).join(" ")).toBe(want);
  });
});

describe("findings", () => {
  test("are marked at their places", () => {
    const error = { syntax: true, message: "", line: 1, column: 12 };
    expect(marksOf("nme ${nme:oops()}", expression, { error, lacking: [{ name: "nme" }] })).toEqual([
      { level: "warning", from: 6, to: 9 },
      { level: "error", from: 10, to: 14 },
    ]);
    expect(marksOf("/a[", path, { error: { ...error, column: 4 }, lacking: [] })).toEqual([{ level: "error", from: 2, to: 3 }]);
  });

  test("a name is mended only where it is one", () => {
    expect(renamed("nme ${nme:append('nme')}${'nme'}", expression, "nme", "name")).toBe("nme ${name:append('nme')}${'name'}");
    expect(renamed("/unit", path, "unit", "unit 1")).toBe("/'unit 1'");
  });
});

test("pasted attributes", () => {
  expect(parseAttributes("\uFEFFa = 1=2\r\n\r\nb=")).toEqual({ a: "1=2", b: "" });
  expect(() => parseAttributes("a=1\nb")).toThrow("Line 2");
  expect(() => parseAttributes("a=1\na=2")).toThrow("sets a again");
});
