import type { Schemas } from "../api/client";
import { type Language, nameAt, offsetOf, spellAttribute, spellField, type Token, tokensOf, unclosedAt } from "./syntax";

/** A stretch of a field's text that is underlined. */
export interface Mark {
  level: "error" | "warning";
  from: number;
  to: number;
}

type Findings = Pick<Schemas["Evaluation"], "error" | "lacking">;

const usesOf = (text: string, language: Language, name: string): Token[] =>
  tokensOf(text, language).filter((token) => (token.kind === "attribute" || token.kind === "field") && nameAt(text, token) === name);

/** Where in a text the findings of its evaluation are. */
export function marksOf(text: string, language: Language, { error, lacking }: Findings): Mark[] {
  const marks = lacking.flatMap(({ name }) => usesOf(text, language, name)).map(({ from, to }): Mark => ({ level: "warning", from, to }));
  const unclosed = unclosedAt(text, language);
  if (unclosed !== undefined) marks.push({ level: "warning", from: unclosed, to: unclosed + 2 });
  if (error?.column && text) {
    const at = Math.min(offsetOf(text, error.line ?? 1, error.column), text.length - 1);
    const { from = at, to = at + 1 } = tokensOf(text, language).find((token) => token.from <= at && at < token.to) ?? {};
    marks.push({ level: "error", from, to });
  }
  return marks;
}

/** A text with another attribute or field wherever it names one. */
export function renamed(text: string, language: Language, name: string, to: string): string {
  return usesOf(text, language, name).reduceRight((result, use) => {
    const spelt = use.kind === "field" ? spellField(to) : spellAttribute(to, /['"]/.test(text[use.from] as string));
    return result.slice(0, use.from) + spelt + result.slice(use.to);
  }, text);
}
