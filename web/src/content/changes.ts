export type Values = Record<string, string>;

export interface Attribute {
  name: string;
  value?: string;
  before?: string;
  change?: "added" | "removed" | "changed";
}

/** Attributes by name. Given those from before, what has changed comes first. */
export function compare(after: Values, before: Values = after): Attribute[] {
  const [now, then] = [new Map(Object.entries(after)), new Map(Object.entries(before))];
  return [...new Set([...now.keys(), ...then.keys()])]
    .map((name): Attribute => {
      const [value, old] = [now.get(name), then.get(name)];
      if (value === old) return { name, value };
      return { name, value, before: old, change: old === undefined ? "added" : value === undefined ? "removed" : "changed" };
    })
    .sort((a, b) => Number(!a.change) - Number(!b.change) || a.name.localeCompare(b.name, "en", { numeric: true }));
}
