import { ActionIcon } from "@mantine/core";
import { IconDots } from "@tabler/icons-react";
import { type ReactNode, useId } from "react";
import { type Choice, choose } from "../../ui/Popup";
import { useMatcher } from "../form/filter";
import type { Reason } from "../model/parts";
import classes from "./fields.module.css";
import { ReasonList } from "./Reasons";

/** What ties a control to its label, help and reasons. */
export interface Control {
  id: string;
  label: string;
  describedBy: string;
  invalid: boolean;
}

/** Asks which of some things to do, in a menu below a button, and does it. */
export async function chooseAt(button: Element, title: string, choices: Choice<() => unknown>[]): Promise<void> {
  const { left, bottom } = button.getBoundingClientRect();
  await (await choose({ x: left, y: bottom }, title, choices))?.();
}

interface Props {
  label: string;
  help?: ReactNode;
  reasons?: Reason[];
  required?: boolean;
  /** It has a change that is not applied. */
  changed?: boolean;
  /** The control stands beside the label. */
  inline?: boolean;
  options?: Choice<() => unknown>[];
  /** Stands below the help. */
  below?: ReactNode;
  /** It is drawn whatever the filter, which may find something within it. */
  holdsFields?: boolean;
  children: (control: Control) => ReactNode;
}

export function Field({ label, help, reasons = [], required, changed, inline, options, below, holdsFields, children }: Props): ReactNode {
  const id = useId();
  const matches = useMatcher()(label);
  const invalid = reasons.length > 0;
  if (!matches && !holdsFields) return null;
  return (
    <div
      className={classes.field}
      data-match={matches || undefined}
      data-invalid={invalid || undefined}
      data-changed={changed || undefined}
      data-inline={inline || undefined}
    >
      <div className={classes.label}>
        {/* biome-ignore lint/a11y/useKeyWithClickEvents: a label does not focus an editor by itself, and Tab reaches that */}
        <label htmlFor={id} onClick={() => document.getElementById(id)?.focus()}>
          {label}
        </label>
        {required && <span>Required</span>}
      </div>
      <div className={classes.control}>{children({ id, label, describedBy: `${id}-about`, invalid })}</div>
      {options && (
        <ActionIcon
          size={24}
          className={classes.options}
          aria-label={`Options of ${label}`}
          aria-haspopup="menu"
          onClick={(event) => chooseAt(event.currentTarget, label, options)}
        >
          <IconDots size={15} aria-hidden />
        </ActionIcon>
      )}
      <div id={`${id}-about`} className={classes.about}>
        <ReasonList reasons={reasons} />
        {help && <div className="hint">{help}</div>}
      </div>
      {below}
    </div>
  );
}

/** Something in a form that is no field, and that the filter finds by a label. */
export function Entry({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    useMatcher()(label) && (
      <div data-match className={classes.entry}>
        {children}
      </div>
    )
  );
}
