import { ActionIcon } from "@mantine/core";
import { IconArrowUp, IconX } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Choose } from "./controls";
import type { Control } from "./Field";
import classes from "./fields.module.css";

interface Props {
  control: Control;
  value: string[];
  /** All that it can hold. */
  items: { value: string; label: string; help?: string }[];
  placeholder: string;
  onChange: (value: string[]) => void;
}

/** Some of several things, in an order. */
export function OrderedList({ control, value, items, placeholder, onChange }: Props): ReactNode {
  const change = (next: string[]): void => {
    onChange(next);
    document.getElementById(control.id)?.focus(); // the button that was pressed may go
  };
  return (
    <>
      {value.length > 0 && (
        <ol className={classes.ordered}>
          {value.map((chosen, i) => {
            const { label = chosen, help } = items.find((item) => item.value === chosen) ?? {};
            return (
              <li key={chosen}>
                <span className="hint">{i + 1}</span>
                <div>
                  {label}
                  {help && <div className="hint">{help}</div>}
                </div>
                {i > 0 && (
                  <ActionIcon
                    size={24}
                    aria-label={`Move ${label} up`}
                    onClick={() => change(value.toSpliced(i, 1).toSpliced(i - 1, 0, chosen))}
                  >
                    <IconArrowUp size={14} aria-hidden />
                  </ActionIcon>
                )}
                <ActionIcon size={24} aria-label={`Remove ${label}`} onClick={() => change(value.toSpliced(i, 1))}>
                  <IconX size={14} aria-hidden />
                </ActionIcon>
              </li>
            );
          })}
        </ol>
      )}
      <Choose
        control={control}
        placeholder={placeholder}
        nothingFoundMessage="There is no other."
        data={items.filter((item) => !value.includes(item.value))}
        value={null}
        searchValue=""
        onChange={(added) => added && onChange([...value, added])}
      />
    </>
  );
}
