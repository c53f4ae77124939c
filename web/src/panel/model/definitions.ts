import type { Schemas } from "../../api/client";

export type Definition = Schemas["TypeDefinition"];
export type Descriptor = Schemas["PropertyDefinition"];
type Descriptors = Record<string, Descriptor>;
type ValueOf = (property: string) => string | null;

export const choicesOf = ({ allowableValues = [] }: Descriptor): string[] => allowableValues.map(({ value }) => value);

export const isBoolean = (descriptor: Descriptor): boolean => choicesOf(descriptor).sort().join() === "false,true";

/** Whether a property counts with the values of the others. It may if one of those comes from a parameter. */
export function counts(all: Descriptors, { dependencies = [] }: Descriptor, values: ValueOf): boolean {
  return dependencies.every(({ propertyName, dependentValues }) => {
    const other = all[propertyName];
    const value = values(propertyName) ?? other?.defaultValue;
    if (!other || value === undefined || !counts(all, other, values)) return false;
    return !dependentValues || value.includes("#{") || dependentValues.includes(isBoolean(other) ? value.trim().toLowerCase() : value);
  });
}

/** Those that need a value or have been changed, and then the rest, the required ones first. Each is followed by those that depend on it. */
export function inOrder(all: Descriptors, values: ValueOf): [Descriptor[], Descriptor[]] {
  const list = Object.values(all);
  const under = (name?: string): Descriptor[] => list.filter(({ dependencies }) => dependencies?.[0]?.propertyName === name);
  const family = (head: Descriptor): Descriptor[] => [head, ...under(head.name).flatMap(family)];
  const rank = (descriptor: Descriptor): number => {
    const { name, required, defaultValue } = descriptor;
    if (!counts(all, descriptor, values)) return 3;
    if (required && defaultValue === undefined) return 0;
    return (values(name) ?? defaultValue) !== defaultValue ? 1 : required ? 2 : 3;
  };
  const best = (members: Descriptor[]): number => Math.min(...members.map(rank));
  const families = under(undefined)
    .map(family)
    .sort((a, b) => best(a) - best(b));
  return [families.filter((members) => best(members) < 2).flat(), families.filter((members) => best(members) >= 2).flat()];
}
