import type { ReactNode } from "react";
import { swatches } from "../../actions/arrange";
import { Choose } from "../fields/controls";
import { Field } from "../fields/Field";
import classes from "../fields/fields.module.css";
import { Setting } from "../fields/Setting";
import { FormFrame } from "../form/FormFrame";
import { useForm } from "../form/form";
import type { Part } from "../model/parts";

const fontSizes = [12, 14, 16, 18, 24, 32, 48].map((size) => ({ value: `${size}px`, label: `${size} px` }));
const colours = swatches.map(([label, value = "none"]) => ({ value, label }));

const styleOf = (part: Part | undefined): Record<string, string> => (part?.values.style as Record<string, string> | null) ?? {};

interface StyleProps {
  label: string;
  name: string;
  choices: { value: string; label: string }[];
  /** The choice that holds while the style lacks it. */
  usual: string;
}

function Style({ label, name, choices, usual }: StyleProps): ReactNode {
  const { owner, saved, set } = useForm();
  const { [name]: value = usual, ...others } = styleOf(owner);
  const data = choices.some((choice) => choice.value === value) ? choices : [...choices, { value, label: value }];
  return (
    <Field label={label} changed={value !== (styleOf(saved[owner.id])[name] ?? usual)}>
      {(control) => (
        <Choose
          control={control}
          data={data}
          value={value}
          onChange={(chosen) => set(owner, "style", chosen && chosen !== usual ? { ...others, [name]: chosen } : others)}
        />
      )}
    </Field>
  );
}

export function LabelForm(): ReactNode {
  return (
    <FormFrame title="Label" short>
      <Setting name="label" first />
      <div className={classes.pair}>
        <Setting name="width" />
        <Setting name="height" />
        <Style label="Font size" name="font-size" choices={fontSizes} usual="12px" />
        <Style label="Colour" name="background-color" choices={colours} usual="none" />
      </div>
    </FormFrame>
  );
}
