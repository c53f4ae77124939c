import type { ReactNode } from "react";
import { ValueField, type ValueFieldProps } from "../../editor/ValueField";
import { PropertyAid } from "../aids/PropertyAid";
import { SecretInput, useEmptiable } from "../fields/controls";
import type { Control } from "../fields/Field";
import { type Form, useForm } from "../form/form";
import type { Definition } from "../model/definitions";
import { referencesIn, soleReference } from "../model/parameters";
import { fieldOf, MASK, type Part, propertiesOf, textOf } from "../model/parts";
import { References } from "../parameters/References";
import { useDefinition } from "../types";

const scopes: Record<string, ValueFieldProps["expressions"]> = { ENVIRONMENT: "environment", FLOWFILE_ATTRIBUTES: "attributes" };

/** Whether a property has become a secret, which its type need not say. */
export const holdsSecret = ({ saved, draft }: Form, part: Part, field: string): boolean =>
  saved[part.id]?.values[field] === MASK || draft[part.id]?.changes[field]?.secretSince !== undefined;

interface TextProps {
  control: Control;
  part: Part;
  name: string;
  scope?: string;
  value: string;
  /** The value that an empty field stands for. */
  whenEmpty?: string;
  placeholder?: string;
  onChange: (text: string) => void;
}

export function TextValue({ control, part, name, scope = "", value, whenEmpty = "", placeholder, onChange }: TextProps): ReactNode {
  const { text, typed, onBlur } = useEmptiable(value, whenEmpty);
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only hears that the field has lost the focus
    <div onBlur={onBlur}>
      <ValueField
        {...control}
        componentId={part.id}
        property={name}
        expressions={scopes[scope] ?? "none"}
        placeholder={whenEmpty || placeholder}
        value={text}
        onChange={(next) => {
          typed(next);
          onChange(next);
        }}
      />
    </div>
  );
}

/** A secret that is emptied again keeps its saved value. */
export function SecretValue({ control, value, isSaved, onChange }: SecretProps): ReactNode {
  return (
    <SecretInput
      control={control}
      isSet={value === MASK}
      typed={value === MASK && isSaved ? "" : value}
      onChange={(typed) => onChange(typed === "" && isSaved ? undefined : typed)}
    />
  );
}

interface SecretProps {
  control: Control;
  value: string;
  isSaved: boolean;
  /** Undefined takes the change back. */
  onChange: (value: string | undefined) => void;
}

function withDefaults(part: Part, definition: Definition | null | undefined): Record<string, string | null | undefined> {
  const defaults = Object.values(definition?.propertyDescriptors ?? {}).map(({ name, defaultValue }) => [name, defaultValue]);
  return Object.fromEntries([...defaults, ...propertiesOf(part.values).filter(([, value]) => value !== null)]);
}

/** What stands under a property: the parameters that it refers to, and any aid. */
export function Below({ part, name, secret }: { part: Part; name: string; secret: boolean }): ReactNode {
  const { set } = useForm();
  const definition = useDefinition(part);
  const field = fieldOf("property", name);
  return (
    <>
      <References part={part} names={(secret ? soleReference : referencesIn)(textOf(part, field))} sensitive={secret} />
      {!secret && definition && (
        <PropertyAid
          componentId={part.id}
          type={part.type ?? ""}
          property={name}
          values={withDefaults(part, definition)}
          onChange={(value) => set(part, field, value)}
        />
      )}
    </>
  );
}
