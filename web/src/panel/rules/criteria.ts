/** UpdateAttribute's rules, and the XML in which NiFi keeps them. */

import { newId } from "../../api/steps";

export interface Condition {
  id: string;
  expression: string;
}

export interface Action {
  id: string;
  attribute: string;
  value: string;
}

export interface Rule {
  id: string;
  name: string;
  comments: string;
  conditions: Condition[];
  actions: Action[];
}

export interface Criteria {
  policy: string;
  rules: Rule[];
}

const DEFAULT_POLICY = "USE_CLONE";

export const newCondition = (): Condition => ({ id: newId(), expression: "" });
export const newAction = (): Action => ({ id: newId(), attribute: "", value: "" });
export const newRule = (): Rule => ({ id: newId(), name: "", comments: "", conditions: [newCondition()], actions: [newAction()] });

const childrenOf = (parent: Element, name: string): Element[] => [...parent.children].filter(({ localName }) => localName === name);
const textOf = (parent: Element, name: string): string => childrenOf(parent, name).at(-1)?.textContent ?? "";

/** Returns nothing for text that is not XML. An id that is missing or repeated is made anew. */
export function readCriteria(xml: string): Criteria | undefined {
  if (!xml.trim()) return { policy: DEFAULT_POLICY, rules: [] };
  const document = new DOMParser().parseFromString(xml.trim(), "application/xml");
  if (document.querySelector("parsererror")) return undefined;
  const used = new Set([""]);
  const idOf = (element: Element): string => {
    const id = used.has(textOf(element, "id")) ? newId() : textOf(element, "id");
    used.add(id);
    return id;
  };
  return {
    policy: textOf(document.documentElement, "flowFilePolicy").trim() || DEFAULT_POLICY,
    rules: childrenOf(document.documentElement, "rules").map((rule) => ({
      id: idOf(rule),
      name: textOf(rule, "name"),
      comments: textOf(rule, "comments"),
      conditions: childrenOf(rule, "conditions").map((one) => ({ id: idOf(one), expression: textOf(one, "expression") })),
      actions: childrenOf(rule, "actions").map((one) => ({
        id: idOf(one),
        attribute: textOf(one, "attribute"),
        value: textOf(one, "value"),
      })),
    })),
  };
}

/** A parser would read a bare carriage return as a line feed. */
const escapes: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;" };

/** XML has no way to write the other control characters, so they show as U+FFFD as soon as they are pasted. */
const escaped = (text: string): string =>
  text.replace(/[&<>\r]|[^\t\n -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu, (char) => escapes[char] ?? "\ufffd");

const leaf = (name: string, text: string): string => `<${name}>${escaped(text)}</${name}>`;
const branch = (name: string, lines: string[]): string[] => [`<${name}>`, ...lines.map((line) => `    ${line}`), `</${name}>`];

/** Lays the XML out as NiFi does, so that a change that is taken back leaves no change. */
export function writeCriteria({ policy, rules }: Criteria): string {
  if (rules.length === 0) return "";
  const lines = rules.flatMap(({ id, name, comments, conditions, actions }) =>
    branch("rules", [
      ...actions.flatMap((one) => branch("actions", [leaf("attribute", one.attribute), leaf("id", one.id), leaf("value", one.value)])),
      ...(comments ? [leaf("comments", comments)] : []),
      ...conditions.flatMap((one) => branch("conditions", [leaf("expression", one.expression), leaf("id", one.id)])),
      leaf("id", id),
      leaf("name", name),
    ]),
  );
  return branch("criteria", [leaf("flowFilePolicy", policy), ...lines]).join("\n");
}
