/** Reads attributes from lines of `name=value`. It throws if a line is something else. */
export function parseAttributes(text: string): Record<string, string> {
  const attributes = new Map<string, string>();
  for (const [index, line] of text.split(/\r?\n/).entries()) {
    if (!line.trim()) continue;
    const at = line.indexOf("=");
    const name = line.slice(0, Math.max(0, at)).trim();
    if (!name) throw new Error(`Line ${index + 1} is not of the form name=value.`);
    if (attributes.has(name)) throw new Error(`Line ${index + 1} sets ${name} again.`);
    attributes.set(name, line.slice(at + 1).trim());
  }
  return Object.fromEntries(attributes);
}

export const spellAttributes = (attributes: Record<string, string>): string =>
  Object.entries(attributes)
    .map(([name, value]) => `${name}=${value}`)
    .join("\n");
