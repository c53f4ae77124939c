import { ActionIcon, Button, Textarea, TextInput } from "@mantine/core";
import { IconArrowDown, IconArrowUp, IconChevronDown, IconChevronRight, IconPlus, IconTrash, IconX } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { flushSync } from "react-dom";
import { ValueField } from "../../editor/ValueField";
import { plural } from "../../format";
import fields from "../fields/fields.module.css";
import { ReasonList } from "../fields/Reasons";
import { unavailable } from "../form/Footer";
import type { Reason } from "../model/parts";
import { newAction, newCondition, type Rule } from "./criteria";
import classes from "./rules.module.css";

export function AddButton(props: { id: string; onClick: () => void; children: ReactNode }): ReactNode {
  return (
    <Button
      variant="subtle"
      size="compact-xs"
      h={24}
      c="var(--accent)"
      className={classes.add}
      leftSection={<IconPlus size={13} aria-hidden />}
      {...props}
    />
  );
}

interface ListProps<T> {
  id: string;
  title: string;
  noun: string;
  addLabel: string;
  items: T[];
  create: () => T;
  onChange: (items: T[]) => void;
  /** Draws an item's controls, of which the first is to have the id. */
  children: (item: T, id: string, name: string, change: (item: T) => void) => ReactNode;
}

/** A rule's conditions, or its actions. */
function List<T extends { id: string }>({ id, title, noun, addLabel, items, create, onChange, children }: ListProps<T>): ReactNode {
  function add(): void {
    const item = create();
    flushSync(() => onChange([...items, item]));
    requestAnimationFrame(() => document.getElementById(`${id}-${item.id}`)?.focus()); // an editor may be made a moment later
  }
  function remove(i: number): void {
    onChange(items.toSpliced(i, 1));
    document.getElementById(id)?.focus();
  }
  return (
    <div className={classes.list}>
      <div className={fields.label}>
        <b>{title}</b>
      </div>
      {items.map((item, i) => (
        <div key={item.id} className={classes.item}>
          <div>{children(item, `${id}-${item.id}`, `${noun} ${i + 1}`, (changed) => onChange(items.with(i, changed)))}</div>
          <ActionIcon size={26} aria-label={`Remove ${noun.toLowerCase()} ${i + 1}`} onClick={() => remove(i)}>
            <IconX size={15} aria-hidden />
          </ActionIcon>
        </div>
      ))}
      <AddButton id={id} onClick={add}>
        {addLabel}
      </AddButton>
    </div>
  );
}

interface BodyProps {
  id: string;
  componentId: string;
  rule: Rule;
  onChange: (rule: Rule) => void;
}

function Body({ id, componentId, rule, onChange }: BodyProps): ReactNode {
  const expression = { componentId, property: "", expressions: "attributes" } as const;
  return (
    <div className={classes.body}>
      <TextInput
        id={`${id}-name`}
        aria-label="Name of the rule"
        placeholder="Name of the rule"
        value={rule.name}
        onChange={(event) => onChange({ ...rule, name: event.target.value })}
      />
      <List
        id={`${id}-conditions`}
        title="If"
        noun="Condition"
        addLabel="Add a condition"
        items={rule.conditions}
        create={newCondition}
        onChange={(conditions) => onChange({ ...rule, conditions })}
      >
        {(condition, id, name, change) => (
          <ValueField
            {...expression}
            id={id}
            label={name}
            placeholder="An expression that is true or false"
            value={condition.expression}
            onChange={(expression) => change({ ...condition, expression })}
          />
        )}
      </List>
      <List
        id={`${id}-actions`}
        title="Then set"
        noun="Action"
        addLabel="Add an action"
        items={rule.actions}
        create={newAction}
        onChange={(actions) => onChange({ ...rule, actions })}
      >
        {(action, id, name, change) => (
          <div className={classes.action}>
            <TextInput
              id={id}
              aria-label={`${name}, attribute`}
              placeholder="Attribute"
              spellCheck={false}
              value={action.attribute}
              onChange={(event) => change({ ...action, attribute: event.target.value })}
            />
            <ValueField
              {...expression}
              id={`${id}-value`}
              label={`${name}, value`}
              placeholder="Value"
              value={action.value}
              onChange={(value) => change({ ...action, value })}
            />
          </div>
        )}
      </List>
      <Textarea
        aria-label="Comments on the rule"
        placeholder="Comments"
        autosize
        maxRows={8}
        value={rule.comments}
        onChange={(event) => onChange({ ...rule, comments: event.target.value })}
      />
    </div>
  );
}

interface Props extends BodyProps {
  number: number;
  isLast: boolean;
  reasons: Reason[];
  open: boolean;
  onToggle: () => void;
  onMove: (by: 1 | -1) => void;
  onRemove: () => void;
}

export function RuleCard({ number, isLast, reasons, open, onToggle, onMove, onRemove, ...body }: Props): ReactNode {
  const { id, rule } = body;
  const Chevron = open ? IconChevronDown : IconChevronRight;
  return (
    <fieldset
      className={classes.rule}
      aria-label={`Rule ${number}`}
      aria-describedby={`${id}-reasons`}
      data-invalid={reasons.length > 0 || undefined}
    >
      <div className={classes.title}>
        <button type="button" aria-expanded={open} onClick={onToggle}>
          <Chevron size={14} aria-hidden />
          <b>
            {number}. {rule.name || "New rule"}
          </b>
          {!open && (
            <span className="hint">
              {plural(rule.conditions.length, "condition")}, {plural(rule.actions.length, "action")}
            </span>
          )}
        </button>
        <ActionIcon size={24} aria-label="Move up" {...unavailable(number === 1)} onClick={() => onMove(-1)}>
          <IconArrowUp size={14} aria-hidden />
        </ActionIcon>
        <ActionIcon size={24} aria-label="Move down" {...unavailable(isLast)} onClick={() => onMove(1)}>
          <IconArrowDown size={14} aria-hidden />
        </ActionIcon>
        <ActionIcon size={24} aria-label="Remove the rule" onClick={onRemove}>
          <IconTrash size={15} aria-hidden />
        </ActionIcon>
      </div>
      {open && <Body {...body} />}
      <div id={`${id}-reasons`} className={classes.reasons}>
        <ReasonList reasons={reasons} />
      </div>
    </fieldset>
  );
}
