/** 3 for the very name, 2 for its start, 1 for a part of it. */
export function nearness(name: string, query: string): number {
  const [whole, typed] = [name.toLowerCase().replace(/…$/, ""), query.trim().toLowerCase()];
  return [whole.includes(typed), whole.startsWith(typed), whole === typed].filter(Boolean).length;
}

/** The sections that have entries. That whose first entry is nearest to the query comes first, and equals keep their order. */
export function bestFirst<T extends { entries: { name: string }[] }>(sections: T[], query: string): T[] {
  const best = ({ entries }: T): number => nearness(entries[0]?.name ?? "", query);
  return sections.filter(({ entries }) => entries.length > 0).sort((a, b) => best(b) - best(a));
}

/** A text in three parts, of which the second is the query. At most `lead` characters stay before it, so that one line shows it. */
export function around(text: string, query: string, lead = Number.POSITIVE_INFINITY): [string, string, string] {
  const found = new RegExp(query.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i").exec(text);
  if (!found?.[0]) return [text, "", ""];
  const before = text.slice(0, found.index);
  const shortened = before.length > lead ? `${before.slice(0, lead / 2)}…${before.slice(-lead / 2)}` : before;
  return [shortened, found[0], text.slice(found.index + found[0].length)];
}
