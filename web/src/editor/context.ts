/** What a field or an aid knows from the form that it is in. */

import type { Step } from "../api/steps";
import { type Form, useForm } from "../panel/form/form";
import { contextOf, lineOf } from "../panel/model/parameters";
import { type Part, parametersOf, propertiesOf } from "../panel/model/parts";
import { stepsOf } from "../panel/model/steps";
import { useDefinition } from "../panel/types";

/** Whose sample a component's fields use: that of the processor in whose form they are, else its own. */
export const sampleOwner = ({ owner }: Form, componentId: string): string => (owner.kind === "PROCESSOR" ? owner.id : componentId);

export const draftSteps = ({ saved, draft, owner }: Form): Step[] => stepsOf(saved, draft, owner.id);

/** The steps of a draft that bear on its parameters. They stay the same while a property is typed. */
export const parameterSteps = (form: Form): Step[] =>
  draftSteps(form).filter(({ path = "" }) => /^\/parameter-contexts|^\/process-groups\/[^/]+$/.test(path));

/** The parameters that a component can use, each with what to show of its value. */
export function parametersFor({ parts }: Form, componentId: string): Record<string, string> {
  const all = lineOf(parts, contextOf(parts, parts[componentId] as Part)).flatMap(({ values }) => parametersOf(values));
  return Object.fromEntries(
    all.toReversed().flatMap(([name, one]) => (one ? [[name, one.sensitive ? "sensitive" : (one.value ?? "")]] : [])),
  );
}

/** The draft's values of the properties that are chosen from a list. They stay the same while a property is typed. */
export function useChoices(componentId: string): Record<string, string> {
  const part = useForm().parts[componentId] as Part;
  const descriptors = useDefinition(part)?.propertyDescriptors;
  return Object.fromEntries(
    propertiesOf(part.values).flatMap(([name, value]) => (value !== null && descriptors?.[name]?.allowableValues ? [[name, value]] : [])),
  );
}

/** What the type of a component says that a property's text stands for. */
export function useFormat(componentId: string, property: string): string | undefined {
  const definition = useDefinition(useForm().parts[componentId] as Part);
  const declared = definition && Object.hasOwn(definition.propertyDescriptors, property);
  return (declared ? definition.propertyDescriptors[property] : definition?.dynamicProperties?.[0])?.format;
}
