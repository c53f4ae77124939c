import { Textarea } from "@mantine/core";
import type { ReactNode } from "react";
import { SecretValue } from "../component/values";
import { inputProps } from "../fields/controls";
import type { Control } from "../fields/Field";
import classes from "../fields/fields.module.css";
import { MASK, type Parameter } from "../model/parts";

interface Props {
  control: Control;
  parameter: Parameter;
  saved?: Parameter | null;
  placeholder?: string;
  onChange: (parameter: Parameter) => void;
}

export function ParameterValue({ control, parameter, saved, placeholder, onChange }: Props): ReactNode {
  const { value, sensitive } = parameter;
  if (sensitive) {
    const change = (typed?: string): void => onChange({ ...parameter, value: typed || saved?.value });
    return <SecretValue control={control} value={value ?? ""} isSaved={saved?.value === MASK} onChange={change} />;
  }
  return (
    <Textarea
      {...inputProps(control)}
      autosize
      maxRows={12}
      spellCheck={false}
      className={classes.mono}
      aria-label={control.label}
      placeholder={placeholder ?? (value === "" ? "Empty text" : "No value")}
      value={value ?? ""}
      onChange={(event) => onChange({ ...parameter, value: event.target.value })}
    />
  );
}
