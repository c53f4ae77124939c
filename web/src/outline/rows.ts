import type { Schemas } from "../api/client";

export type Part = Schemas["OutlinePart"];

/** What is under each part, by its id. The root group is under "". */
export type Branches = ReadonlyMap<string, Part[]>;

/** One line of the tree. */
export interface Row extends Part {
  level: number;
  position: number;
  siblings: number;
  /** Undefined if nothing is under it. */
  expanded?: boolean;
}

export function branchesOf(parts: Part[]): Branches {
  const branches = new Map<string, Part[]>();
  for (const part of parts) {
    const under = part.under ?? "";
    if (!branches.has(under)) branches.set(under, []);
    branches.get(under)?.push(part);
  }
  return branches;
}

/** The lines that show while some parts are expanded. */
export function rowsOf(branches: Branches, open: ReadonlySet<string>, under = "", level = 1): Row[] {
  return (branches.get(under) ?? []).flatMap((part, i, { length }) => {
    const expanded = branches.has(part.id) ? open.has(part.id) : undefined;
    return [
      { ...part, level, position: i + 1, siblings: length, expanded },
      ...(expanded ? rowsOf(branches, open, part.id, level + 1) : []),
    ];
  });
}
