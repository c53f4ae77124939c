import { type ReactNode, useId } from "react";
import { newId } from "../../api/steps";
import { plural } from "../../format";
import { distinctName } from "../../layout/commands";
import { redraft, setField } from "../draft";
import classes from "../fields/fields.module.css";
import { type Form, useForm } from "../form/form";
import { withNew } from "../model/changes";
import { contextOf, providerOf } from "../model/parameters";
import { fieldOf, nameOf, ofKind, type Parameter, type Part } from "../model/parts";
import { ParameterValue } from "./ParameterValue";

const nameOfNewContext = ({ parts }: Form, group: Part): string =>
  distinctName(nameOf(group), ofKind(parts, "PARAMETER_CONTEXT").map(nameOf));

function addContext(form: Form, group: Part): string {
  const id = newId();
  redraft(form.owner.id, (draft) => withNew(draft, id, { kind: "PARAMETER_CONTEXT" }, nameOfNewContext(form, group)));
  form.set(group, "parameterContext", id);
  return id;
}

function Reference({ part, group, name, sensitive }: { part: Part; group: Part; name: string; sensitive: boolean }): ReactNode {
  const form = useForm();
  const id = useId();
  const field = fieldOf("parameter", name);
  const provider = providerOf(form.parts, part, name);
  const context = provider ?? contextOf(form.parts, part);
  const parameter = (provider?.values[field] as Parameter | undefined) ?? { description: "", sensitive };
  const savedContext = form.saved[context?.id ?? ""];
  const saved = savedContext?.values[field] as Parameter | undefined;
  const others = savedContext?.parameters?.find((known) => known.name === name)?.users.filter((user) => user.id !== part.id).length ?? 0;
  const where = `${savedContext ? "" : "a new context, "}“${context ? nameOf(context) : nameOfNewContext(form, group)}”`;
  const change = (next: Parameter): void =>
    setField(form.owner.id, context?.id ?? addContext(form, group), field, saved || next.value ? next : null, next.sensitive);
  return (
    <div className={classes.reference}>
      <div>
        <label htmlFor={id}>
          <code>{`#{${name}}`}</code>
        </label>
        <ParameterValue
          control={{ id, label: `Value of #{${name}}`, describedBy: `${id}-about`, invalid: false }}
          parameter={parameter}
          saved={saved}
          placeholder={provider ? undefined : "Type a value to create it"}
          onChange={change}
        />
      </div>
      <div id={`${id}-about`} className="hint">
        {saved
          ? `A parameter of ${where}${others > 0 ? `, shared with ${plural(others, "other component")}` : ""}. ${saved.description}`
          : `${provider ? "Apply creates" : "With a value, Apply creates"} this ${sensitive ? "sensitive " : ""}parameter in ${where}.`}
      </div>
    </div>
  );
}

/** The parameters that a field of a part refers to, each with its value to edit, or to give one that does not exist yet. */
export function References({ part, names, sensitive = false }: { part: Part; names: string[]; sensitive?: boolean }): ReactNode {
  const group = useForm().parts[part.groupId ?? ""];
  return group && names.map((name) => <Reference key={name} part={part} group={group} name={name} sensitive={sensitive} />);
}
