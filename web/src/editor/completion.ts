import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import type { Schemas } from "../api/client";
import { type Language, type Spot, spellAttribute, spellField, spotAfter } from "./syntax";

/** What a field can refer to. Each is fetched when it is first wanted. */
export interface Vocabulary {
  functions: () => Promise<Schemas["FunctionList"]>;
  attributes: () => Promise<Record<string, string>>;
  fields: () => Promise<Schemas["RecordField"][]>;
  /** By name, each with what to show of its value. */
  parameters: () => Record<string, string>;
}

const brief = (value: string): string => value.slice(0, 60).replace(/\s+/g, " ");

function ofFunction({ name, usage, description }: Schemas["LanguageFunction"]): Completion {
  const info = (): HTMLElement => {
    const box = document.createElement("div");
    box.append(Object.assign(document.createElement("code"), { textContent: usage }), description);
    return box;
  };
  return { label: name, detail: usage.slice(name.length), type: "function", apply: usage.endsWith("()") ? usage : `${name}(`, info };
}

async function attributes(vocabulary: Vocabulary, write: (spelt: string) => string): Promise<Completion[]> {
  const [{ expression }, values] = await Promise.all([vocabulary.functions(), vocabulary.attributes()]);
  const reserved = new Set(expression.map(({ name }) => name));
  return Object.entries(values).map(([label, value]) => {
    return { label, detail: brief(value), type: "attribute", boost: 2, apply: write(spellAttribute(label, reserved.has(label))) };
  });
}

const parameters = (vocabulary: Vocabulary, write: (spelt: string) => string): Completion[] =>
  Object.entries(vocabulary.parameters()).map(([label, value]) => {
    return { label, detail: brief(value), type: "parameter", apply: write(label.includes(" ") ? `'${label}'` : label) };
  });

/** The options at a spot, which some text follows. */
export async function optionsAt(spot: Spot, after: string, language: Language, vocabulary: Vocabulary): Promise<Completion[]> {
  const functions = async (list: "expression" | "recordPath", chained = false): Promise<Completion[]> =>
    (await vocabulary.functions())[list]
      .filter(({ subject = false }) => subject === chained)
      .map(ofFunction)
      .map((option) => (after.startsWith("(") ? { ...option, apply: option.label } : option));
  switch (spot.what) {
    case "parameter":
      return parameters(vocabulary, (name) => (after.startsWith("}") ? name : `${name}}`));
    case "subject":
      return [...(await attributes(vocabulary, (name) => name)), ...(await functions("expression"))];
    case "chained":
      return functions("expression", true);
    case "path":
      return functions("recordPath");
    case "text":
      return [
        ...(language.expressions ? await attributes(vocabulary, (name) => `\${${name}}`) : []),
        ...parameters(vocabulary, (name) => `#{${name}}`),
      ];
    case "field": {
      const here = (await vocabulary.fields()).filter(({ path }) => !spot.above || path.slice(0, -1).join("/") === spot.above.join("/"));
      return here.map(({ path, type }) => {
        const label = path.at(-1) as string;
        return { label, detail: type, type: "field", apply: spellField(label) };
      });
    }
  }
}

export async function complete(context: CompletionContext, language: Language, vocabulary: Vocabulary): Promise<CompletionResult | null> {
  const { state, pos, explicit } = context;
  const spot = spotAfter(state.sliceDoc(0, pos), language);
  if (!spot || (!explicit && (spot.what === "text" || (spot.what === "path" && spot.from === pos)))) return null;
  const options = await optionsAt(spot, state.sliceDoc(pos, pos + 1), language, vocabulary).catch(() => []); // the result tells of trouble
  return { from: spot.from, options, validFor: /^[\w.-]*$/ };
}
