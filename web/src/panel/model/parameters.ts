import { fieldOf, listOf, type Part, type Parts, textOf } from "./parts";

/** The parameters that a text refers to. Each doubled # stands for itself. */
export function referencesIn(text: string): string[] {
  const names = Array.from(text.matchAll(/(?<!#)(?:##)*#\{(['"]?)([\w. -]+)\1\}/g), (match) => match[2] as string);
  return [...new Set(names)].filter((name) => name.trim());
}

/** The reference that a secret is. Any other part of one may be a password's, and is not to be shown. */
export const soleReference = (text: string): string[] => (/^#\{[^{}]+\}$/.test(text) ? referencesIn(text) : []);

/** The parameter context of the group that a component is in. */
export const contextOf = (parts: Parts, component: Part): Part | undefined =>
  parts[textOf(parts[component.groupId ?? ""], "parameterContext")];

/** A context and those that it inherits from, in the order in which a name is looked up. */
export function lineOf(parts: Parts, context: Part | undefined, found = new Set<Part>()): Part[] {
  if (context && !found.has(context)) {
    found.add(context);
    for (const id of listOf(context, "inheritedParameterContexts")) lineOf(parts, parts[id], found);
  }
  return [...found];
}

/** The context from which a component gets a parameter. */
export const providerOf = (parts: Parts, component: Part, name: string): Part | undefined =>
  lineOf(parts, contextOf(parts, component)).find(({ values }) => values[fieldOf("parameter", name)]);
