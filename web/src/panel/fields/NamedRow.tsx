import { ActionIcon, TextInput, Tooltip } from "@mantine/core";
import { IconLock, IconLockOpen, IconTrash } from "@tabler/icons-react";
import { type ReactNode, useId } from "react";
import type { Reason } from "../model/parts";
import type { Control } from "./Field";
import classes from "./fields.module.css";
import { ReasonList } from "./Reasons";
import type { Row } from "./rows";

interface Props<T> {
  row: Row<T>;
  noun: "property" | "parameter";
  changed: boolean;
  reasons?: Reason[];
  fixedName?: boolean;
  secret: boolean;
  /** Why it can no longer be made sensitive, or plain. */
  whyFixed?: string;
  onSecret: (secret: boolean) => void;
  value: (control: Control) => ReactNode;
  children?: ReactNode;
}

/** A name and a value that the user gives. */
export function NamedRow<T>({
  row,
  noun,
  changed,
  reasons = [],
  fixedName,
  secret,
  whyFixed,
  onSecret,
  value,
  children,
}: Props<T>): ReactNode {
  const id = useId();
  const { name, held, blank, fault } = row;
  const title = name || `the new ${noun}`;
  const shown = fault ? [{ text: fault }] : reasons;
  const invalid = shown.length > 0;
  const remove = (event: { currentTarget: Element }): void => {
    event.currentTarget.closest("[data-match]")?.nextElementSibling?.querySelector("input")?.focus();
    row.remove();
  };
  return (
    <div data-match className={classes.field} data-invalid={invalid || undefined} data-changed={(held && changed) || undefined}>
      <div className={classes.named}>
        <TextInput
          aria-label={blank ? `Name of a new ${noun}` : `Name of ${title}`}
          placeholder={`Name of a new ${noun}`}
          spellCheck={false}
          readOnly={fixedName}
          value={name}
          onChange={(event) => row.rename(event.target.value)}
        />
        <div>{value({ id, label: held ? name : `Value of ${title}`, describedBy: `${id}-about`, invalid })}</div>
        <Tooltip label={whyFixed ?? "A sensitive value is never shown or exported."}>
          <ActionIcon
            size={26}
            aria-label={`Make ${title} sensitive`}
            aria-pressed={secret}
            aria-disabled={whyFixed !== undefined}
            onClick={() => whyFixed ?? onSecret(!secret)}
          >
            {secret ? <IconLock size={16} color="var(--accent)" /> : <IconLockOpen size={16} />}
          </ActionIcon>
        </Tooltip>
        {!blank && (
          <ActionIcon size={26} aria-label={`Remove ${title}`} onClick={remove}>
            <IconTrash size={16} />
          </ActionIcon>
        )}
      </div>
      <div id={`${id}-about`} className={classes.about}>
        <ReasonList reasons={shown} />
      </div>
      {children}
    </div>
  );
}
