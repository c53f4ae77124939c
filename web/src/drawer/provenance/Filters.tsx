import { Button, NativeSelect, Popover, TextInput } from "@mantine/core";
import { IconFilter } from "@tabler/icons-react";
import type { KeyboardEvent, ReactNode } from "react";
import { setParams, useRoute } from "../../route";
import parts from "../parts/parts.module.css";
import { eventNames } from "./event";
import classes from "./provenance.module.css";
import { FAILED, fields, filters } from "./request";

type Filter = (typeof filters)[number];

const types = [
  { value: "", label: "Any" },
  { value: FAILED, label: "Failed" },
  ...Object.entries(eventNames).map(([value, name]) => ({ value, label: `${name} (${value})` })),
];

const set = (name: Filter, value: string): void => setParams({ [`drawer.${name}`]: value.trim() || undefined }, "replace");

const clear = (): void => setParams(Object.fromEntries(filters.map((name) => [`drawer.${name}`, undefined])), "replace");

export function Filters(): ReactNode {
  const params = useRoute((route) => route.params);
  const valueIn = (name: Filter): string => params[`drawer.${name}`] ?? "";
  const inUse = filters.filter(valueIn).length;
  /** A field counts once it is left, since half a size or time is an error. */
  const field = (name: Filter, label: string, more: { type?: string; placeholder?: string }): ReactNode => (
    <TextInput
      label={label}
      defaultValue={valueIn(name)}
      onBlur={({ target }) => set(name, target.value)}
      onKeyDown={({ key, currentTarget }: KeyboardEvent<HTMLInputElement>) => key === "Enter" && set(name, currentTarget.value)}
      {...more}
    />
  );
  return (
    <Popover position="top" shadow="md" trapFocus returnFocus floatingStrategy="fixed">
      <Popover.Target>
        <Button variant={inUse ? "filled" : "default"} className={parts.tool} leftSection={<IconFilter size={14} />}>
          {inUse ? `Filters: ${inUse}` : "Filters"}
        </Button>
      </Popover.Target>
      <Popover.Dropdown>
        <form className={classes.filters} onReset={clear}>
          <NativeSelect label="Event" data={types} value={valueIn("type")} onChange={({ target }) => set("type", target.value)} />
          <Button type="reset" variant="default" className={classes.clear}>
            Clear filters
          </Button>
          {field("from", "From", { type: "datetime-local" })}
          {field("to", "To", { type: "datetime-local" })}
          {field("least", "Size from", { placeholder: "1 KB" })}
          {field("most", "Size up to", { placeholder: "10 MB" })}
          <p className="hint">
            In the search, <code>name=value</code> or <code>name!=value</code> tests an attribute, or one of {[...fields.keys()].join(", ")}
            . A <code>*</code> stands for any text.
          </p>
        </form>
      </Popover.Dropdown>
    </Popover>
  );
}
