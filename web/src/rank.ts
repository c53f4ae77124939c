export interface Searchable {
  name: string;
  tags?: string[];
  text?: string;
}

const wordsOf = (text: string): string[] =>
  text
    .replace(/(\p{Ll})(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll})/gu, "$1$3 $2$4")
    .toLowerCase()
    .split(/[^\p{L}\p{N}]+/u);

function score(term: string, { name, tags = [], text = "" }: Searchable): number {
  const lower = name.toLowerCase();
  if (lower === term) return 100;
  if (lower.startsWith(term)) return 60;
  if (wordsOf(name).some((word) => word.startsWith(term))) return 40;
  if (tags.some((tag) => tag.toLowerCase() === term)) return 30;
  if (lower.includes(term)) return 20;
  if (tags.some((tag) => tag.toLowerCase().startsWith(term))) return 10;
  return wordsOf(text).some((word) => word.startsWith(term)) ? 5 : 0;
}

/** The items that match every word of a query, the best first: by name, then by tag, then by what they do. */
export function rank<T extends Searchable>(query: string, items: T[]): T[] {
  const whole = query.trim().toLowerCase();
  if (!whole) return items;
  const terms = whole.split(/\s+/);
  return items
    .map((item) => ({ item, scores: terms.map((term) => score(term, item)) }))
    .filter(({ scores }) => !scores.includes(0))
    .map(({ item, scores }) => ({ item, total: scores.reduce((a, b) => a + b) + (item.name.toLowerCase() === whole ? 1000 : 0) }))
    .sort((a, b) => b.total - a.total || a.item.name.length - b.item.name.length)
    .map(({ item }) => item);
}
