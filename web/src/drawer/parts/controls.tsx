import { ActionIcon, Button, type ButtonProps, CloseButton, TextInput, Tooltip } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { IconArrowLeft, IconSearch } from "@tabler/icons-react";
import { type ReactNode, useEffect, useState } from "react";
import { Scroller } from "../../content/Scroller";
import { Toggle } from "../../content/Toggle";
import { type Params, setParams, useParam } from "../../route";
import { attempt, tell } from "../../ui/notify";
import classes from "./parts.module.css";

interface ToolProps extends Pick<ButtonProps, "leftSection" | "variant"> {
  run: () => unknown;
  /** Why it cannot be done. A click then says so. */
  blocked?: string | false;
  children: string;
}

/** A small button that waits for its work, and reports if that fails. */
export function Tool({ run, blocked, children, ...look }: ToolProps): ReactNode {
  const [busy, setBusy] = useState(false);
  const onClick = async (): Promise<void> => {
    if (blocked) tell(`${children}: ${blocked}`, "blocked");
    if (blocked || busy) return;
    setBusy(true);
    await attempt(run);
    setBusy(false);
  };
  return (
    <Tooltip label={blocked} disabled={!blocked}>
      <Button
        variant="default"
        {...look}
        {...(blocked && { variant: "default" })}
        className={classes.tool}
        aria-disabled={Boolean(blocked)}
        aria-busy={busy}
        onClick={onClick}
      >
        {children}
      </Button>
    </Tooltip>
  );
}

/** A link within a line of text. */
export function Link({ onClick, children }: { onClick: () => void; children: ReactNode }): ReactNode {
  return (
    <button type="button" className={classes.link} onClick={onClick}>
      {children}
    </button>
  );
}

export function Back({ label, onClick }: { label: string; onClick: () => void }): ReactNode {
  return (
    <Tooltip label={label}>
      <ActionIcon size={24} ml={-4} aria-label={label} onClick={onClick}>
        <IconArrowLeft size={16} />
      </ActionIcon>
    </Tooltip>
  );
}

/** A search whose text is the parameter "drawer.find". A change of it also clears some others. */
export function SearchField({ label, placeholder, clears }: { label: string; placeholder: string; clears?: Params }): ReactNode {
  const inUrl = useParam("drawer.find") ?? "";
  const [text, setText] = useState(inUrl);
  useEffect(() => setText(inUrl), [inUrl]);
  const find = useDebouncedCallback((value: string) => setParams({ ...clears, "drawer.find": value }, "replace"), 250);
  const change = (value: string): void => {
    setText(value);
    find(value);
  };
  return (
    <TextInput
      role="searchbox"
      aria-label={label}
      placeholder={placeholder}
      spellCheck={false}
      classNames={{ root: classes.search, input: classes.searchInput }}
      leftSection={<IconSearch size={14} />}
      rightSection={text && <CloseButton size={24} iconSize={14} aria-label="Clear" c="var(--dim)" onClick={() => change("")} />}
      value={text}
      onChange={({ target }) => change(target.value)}
      onKeyDown={({ key }) => key === "Enter" && find.flush()}
    />
  );
}

/** Switches between the drawer's subject and the whole flow. */
export function Scope({ noun, whole }: { noun: string; whole: boolean }): ReactNode {
  return (
    <Toggle
      label="Scope"
      value={whole ? "all" : "here"}
      options={[
        ["here", `This ${noun}`],
        ["all", "Whole flow"],
      ]}
      onChange={(scope) => setParams({ "drawer.scope": scope === "all" ? scope : undefined })}
    />
  );
}

/** A few lines about what is shown, which scroll if they are many. */
export function Note({ label, tone, children }: { label: string; tone?: "error" | "warning"; children: ReactNode }): ReactNode {
  return (
    <Scroller label={label} className={classes.note} data-tone={tone}>
      {children}
    </Scroller>
  );
}
