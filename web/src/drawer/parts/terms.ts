export interface Term {
  name: string;
  pattern: string;
  inverse: boolean;
}

/** Parts a search into its terms, `name=pattern` or `name!=pattern`, and its other words. Quotes keep spaces in a term, and make words of one. */
export function parseSearch(search: string): { terms: Term[]; text: string } {
  const terms = new Map<string, Term>();
  const unquoted = (text: string): string => text.replaceAll('"', "");
  const words: string[] = [];
  for (const [token] of search.matchAll(/(?:"[^"]*"?|[^\s"])+/g)) {
    const [, name, not, pattern] = /^("[^"]+"|[^"=]+?)(!?)=(.*)$/s.exec(token) ?? [];
    if (name === undefined || name.includes("://")) words.push(unquoted(token));
    else terms.set(unquoted(name), { name: unquoted(name), pattern: unquoted(pattern ?? "") || "*", inverse: not === "!" });
  }
  return { terms: [...terms.values()], text: words.join(" ") };
}
