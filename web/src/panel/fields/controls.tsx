import { Select, type SelectProps, TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { spell } from "../../actions/keys";
import { pressApply } from "../actions";
import type { Control } from "./Field";

/** A control's props for one of Mantine's inputs, which lets only its own wrapper say what describes it. */
export const inputProps = ({ id, describedBy, invalid }: Control) => ({
  id,
  error: invalid,
  attributes: { input: { "aria-describedby": describedBy } },
});

export function Choose({ control, ...props }: SelectProps & { control?: Control }): ReactNode {
  return (
    <Select
      {...(control && inputProps(control))}
      allowDeselect={false}
      openOnFocus={false}
      selectFirstOptionOnChange={props.searchable}
      styles={{ groupLabel: { fontSize: 12 } }}
      checkIconPosition="right"
      maxDropdownHeight={280}
      nothingFoundMessage="Nothing matches."
      comboboxProps={{ withinPortal: false, floatingStrategy: "fixed", keepMounted: false, shadow: "md" }}
      onFocus={(event) => props.searchable && event.target.select()}
      // A list would take this Enter for itself.
      onKeyDownCapture={(event) => {
        if (spell(event) !== "Mod+Enter") return;
        event.stopPropagation();
        pressApply();
      }}
      {...props}
    />
  );
}

/** Lets a field that has been emptied stay empty while it has the focus, although the value that this stands for is in the draft. */
export function useEmptiable(value: string, whenEmpty: string) {
  const [emptied, setEmptied] = useState(false);
  return {
    text: emptied && value === whenEmpty ? "" : value,
    typed: (text: string): void => setEmptied(text === ""),
    onBlur: (): void => setEmptied(false),
  };
}

interface SecretProps {
  control: Control;
  /** What has been typed. The saved value never reaches the page. */
  typed: string;
  isSet: boolean;
  onChange: (typed: string) => void;
}

export function SecretInput({ control, typed, isSet, onChange }: SecretProps): ReactNode {
  return (
    <TextInput
      {...inputProps(control)}
      type="password"
      autoComplete="new-password"
      aria-label={control.label}
      placeholder={isSet ? "Set, and never shown. Type to replace it." : "Sensitive. Not set."}
      value={typed}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}
