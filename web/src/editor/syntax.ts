/** Reads a property's text just far enough to colour and complete it. What it means is for the server to say. */

export interface Language {
  expressions: boolean;
  recordPath: boolean;
}

export type TokenKind = "brace" | "parameter" | "attribute" | "function" | "field" | "string" | "literal" | "comment" | "symbol";

export interface Token {
  kind: TokenKind;
  from: number;
  to: number;
}

/** An expression or a quoted text that has begun. */
interface Opening {
  from: number;
  /** The character that ends it. */
  closer: string;
  kind: TokenKind;
}

const STARTS = /\$+\{|#+\{/y;
const PARAMETER = /#\{[^{}\n]*\}?/y;
const COMMENT = /#.*(?=\n)/y;
const NAME = /[^\s${}()[\],:;/*'"]+/y;
const FIELD = /[^\s/[\]*"',=?<>()$#.\d-](?:(?![$#]\{)[^\s/[\]*"',=?<>()])*/y;
const NUMBER = /-?\d+/y;
const CALL = /\s*\(/y;
const RUN = /\$+|#+|[\s\S]/y;

class Scan {
  readonly tokens: Token[] = [];
  readonly open: Opening[] = [];
  private at = 0;
  private readonly text: string;
  private readonly language: Language;

  constructor(text: string, language: Language) {
    this.text = text;
    this.language = language;
    while (this.at < text.length) this.step();
  }

  private length(pattern: RegExp, at = this.at): number {
    pattern.lastIndex = at;
    return pattern.exec(this.text)?.[0].length ?? 0;
  }

  private take(kind: TokenKind, length: number, joins = false): void {
    const last = this.tokens.at(-1);
    if (joins && last?.kind === kind && last.to === this.at) last.to += length;
    else this.tokens.push({ kind, from: this.at, to: this.at + length });
    this.at += length;
  }

  private begin(kind: TokenKind, closer: string, length: number): void {
    this.open.push({ from: this.at, closer, kind });
    this.take(kind, length);
  }

  private follows(text: string): boolean {
    const last = this.tokens.at(-1);
    return last !== undefined && last.to - last.from === text.length && this.text.startsWith(text, last.from);
  }

  private step(): void {
    const [within, char] = [this.open.at(-1), this.text[this.at] as string];
    const quoted = within !== undefined && within.closer !== "}";
    if (this.reference(quoted && this.open.some(({ closer }) => closer === "}"))) return;
    if (char === within?.closer) {
      this.open.pop();
      this.take(within.kind, 1, quoted);
    } else if (quoted) this.take(within.kind, char === "\\" ? Math.min(2, this.text.length - this.at) : this.length(RUN), true);
    else if (!(within || this.language.recordPath) || /\s/.test(char)) this.at += this.length(RUN);
    else if (char === "'" || char === '"') this.begin(this.follows("${") ? "attribute" : this.follows("/") ? "field" : "string", char, 1);
    else if (within) this.inExpression();
    else this.inPath();
  }

  /** Takes the start of an expression, or a parameter. An even number of signs before the brace is plain text. */
  private reference(noParameters: boolean): boolean {
    const signs = this.length(STARTS) - 1;
    const isExpression = this.text[this.at] === "$";
    if (signs < 1 || signs % 2 === 0 || (isExpression ? !this.language.expressions : noParameters)) return false;
    this.at += signs - 1;
    if (isExpression) this.begin("brace", "}", 2);
    else this.take("parameter", this.length(PARAMETER));
    return true;
  }

  private inExpression(): void {
    const [comment, name] = [this.length(COMMENT), this.length(NAME)];
    if (comment) this.take("comment", comment);
    else if (!name) this.take("symbol", this.length(RUN));
    else if (this.follows(":") || this.length(CALL, this.at + name)) this.take("function", name);
    else this.take(this.follows("${") ? "attribute" : "literal", name);
  }

  private inPath(): void {
    const [name, number] = [this.length(FIELD), this.length(NUMBER)];
    if (name) this.take(this.follows("/") ? "field" : "function", name);
    else this.take(number ? "literal" : "symbol", number || this.length(RUN));
  }
}

export const tokensOf = (text: string, language: Language): Token[] => new Scan(text, language).tokens;

/** Where an expression starts that is never closed, which makes it plain text. */
export const unclosedAt = (text: string, language: Language): number | undefined =>
  new Scan(text, language).open.find(({ closer }) => closer === "}")?.from;

/** The name that a token is, without its quotes. */
export const nameAt = (text: string, { from, to }: Token): string => text.slice(from, to).replace(/^(['"])(.*)\1$/, "$2");

/** What can be written at a place. The word that is being written starts at `from`. */
export type Spot =
  | { what: "parameter" | "subject" | "chained" | "path" | "text"; from: number }
  /** `above` has the fields down to it, if the path starts at the record. */
  | { what: "field"; from: number; above?: string[] };

/** What can follow a text. */
export function spotAfter(text: string, language: Language): Spot | undefined {
  const { tokens, open } = new Scan(text, language);
  const [last, within] = [tokens.at(-1), open.at(-1)];
  const touching = last?.to === text.length ? last : undefined;
  if (touching?.kind === "parameter" && !text.endsWith("}")) return { what: "parameter", from: touching.from + 2 };
  if (within && within.closer !== "}") return undefined;
  const isWord = touching && ["attribute", "function", "field"].includes(touching.kind) && !/['"]$/.test(text);
  const [from, before] = isWord ? [touching.from, tokens.slice(0, -1)] : [text.length, tokens];
  const lead = before.length > 0 ? nameAt(text, before.at(-1) as Token) : "";
  if (within) return lead === "${" ? { what: "subject", from } : lead === ":" ? { what: "chained", from } : undefined;
  if (!language.recordPath) return { what: "text", from };
  if (lead === "/") return { what: "field", from, above: fieldsAbove(text, before) };
  return /^$|^[([,=<>]$/.test(lead) ? { what: "path", from } : undefined;
}

/** Reads back from a slash to the start of its path, past any brackets. */
function fieldsAbove(text: string, tokens: Token[]): string[] | undefined {
  const names: string[] = [];
  let depth = 0;
  for (const token of tokens.toReversed()) {
    const name = nameAt(text, token);
    const symbol = token.kind === "symbol" ? name : "";
    if (symbol === "]") depth++;
    else if (depth > 0) depth -= symbol === "[" ? 1 : 0;
    else if (token.kind === "field") names.unshift(name);
    else if (symbol === "." || symbol === "*" || (symbol === "/" && text[token.from - 1] === "/")) return undefined;
    else if (symbol !== "/") break;
  }
  return names;
}

/** An attribute's name as an expression spells it. */
export const spellAttribute = (name: string, isFunction = false): string =>
  isFunction || /^[\d#+.-]|^(true|false|null|)$|[\s${}()[\],:;/*'"]/.test(name) ? `'${name.replace(/['\\]/g, "\\$&")}'` : name;

export const spellField = (name: string): string =>
  /^[\d.-]|^$|[\s/[\]*"',=?<>()]/.test(name) ? `'${name.replaceAll("'", "\\'")}'` : name;

/** The offset of a line and a column, both from 1, where a column counts characters. */
export function offsetOf(text: string, line: number, column: number): number {
  const lines = text.split("\n");
  const above = lines.slice(0, line - 1).reduce((sum, { length }) => sum + length + 1, 0);
  const before = Array.from(lines[line - 1] ?? "").slice(0, column - 1);
  return Math.min(text.length, above + before.join("").length);
}
