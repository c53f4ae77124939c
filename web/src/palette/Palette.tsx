import { Loader, Paper } from "@mantine/core";
import { useClickOutside } from "@mantine/hooks";
import { IconSearch } from "@tabler/icons-react";
import { type CSSProperties, type KeyboardEvent, type ReactNode, useEffect, useState } from "react";
import { keysLabel, spell } from "../actions/keys";
import type { Entry, Mode } from "./entries";
import { around } from "./order";
import classes from "./palette.module.css";
import { useSections } from "./useSections";

const LIST_WIDTH = 520;
const LEAD = 48;

const words: Record<Mode, { title: string; placeholder?: string; none: string }> = {
  all: { title: "Command palette", placeholder: "Search the flow, add a type or run a command", none: "" },
  search: {
    title: "Search the flow",
    placeholder: "Search the flow",
    none: "Finds components, connections, services and parameters by name, property or comment. Start with scope:here or group:NAME to narrow it.",
  },
  running: { title: "Running components", none: "Nothing is running." },
  stopped: { title: "Stopped components", none: "Nothing is stopped." },
  invalid: { title: "Invalid components", none: "Nothing is invalid." },
  disabled: { title: "Disabled components", none: "Nothing is disabled." },
  queued: { title: "Connections with FlowFiles", none: "Nothing is queued." },
};

function Marked({ text, query, lead }: { text: string; query: string; lead?: number }): ReactNode {
  const [before, match, after] = around(text, query, lead);
  return (
    <>
      {before}
      {match && <mark>{match}</mark>}
      {after}
    </>
  );
}

function Row({ entry: { icon: Shape, name, beside, place, keys, text }, query }: { entry: Entry; query: string }): ReactNode {
  return (
    <>
      <Shape size={16} stroke={1.75} aria-hidden />
      <div className={classes.head}>
        <strong>
          <Marked text={name} query={query} />
        </strong>
        <span>{beside !== name && beside}</span>
        {place && <span className={classes.place}>in {place}</span>}
        {keys && <kbd>{keysLabel(keys)}</kbd>}
      </div>
      {text && (
        <p>
          <Marked text={text} query={query} lead={LEAD} />
        </p>
      )}
    </>
  );
}

function placeBelow(element?: Element): CSSProperties | undefined {
  if (!element) return undefined;
  const { right, bottom } = element.getBoundingClientRect();
  return { top: bottom + 8, left: Math.max(8, right - LIST_WIDTH), width: LIST_WIDTH, margin: 0 };
}

interface Props {
  mode: Mode;
  below?: Element;
  done: (run?: () => unknown) => void;
}

export function Palette({ mode, below, done }: Props): ReactNode {
  const [typed, setTyped] = useState("");
  const [moved, setMoved] = useState<string>();
  const [entered, setEntered] = useState(false);
  const ref = useClickOutside<HTMLDivElement>(() => done());
  const text = typed.trim();
  const { sections, pending, error } = useSections(mode, text);
  const entries = sections.flatMap((section) => section.entries);
  const index = Math.max(0, entries.map(({ key }) => key).indexOf(moved ?? ""));
  const current = entries[index];
  const { title, placeholder = "Filter", none } = words[mode];

  const choose = (entry?: Entry): void => void (entry && !entry.blocked && done(entry.run));
  useEffect(() => {
    if (!entered || pending) return;
    setEntered(false);
    if (!error) choose(current); // without the server's hits, the first row may not be the one that was meant
  });
  // biome-ignore lint/correctness/useExhaustiveDependencies: each text has a new best hit
  useEffect(() => void document.getElementById(`palette-${index}`)?.scrollIntoView({ block: "nearest" }), [index, text]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const keys = spell(event);
    const by = { ArrowDown: 1, ArrowUp: entries.length - 1 }[keys];
    if (event.nativeEvent.isComposing) return;
    if (by !== undefined) setMoved(entries[(index + by) % entries.length]?.key);
    else if (keys === "Enter" && pending && moved === undefined) setEntered(true);
    else if (keys === "Enter") choose(current);
    else if (["Esc", "Tab", "Shift+Tab", "Mod+K"].includes(keys)) done();
    else return;
    event.preventDefault();
  };
  return (
    <Paper ref={ref} role="dialog" aria-label={title} withBorder shadow="xl" className={classes.palette} style={placeBelow(below)}>
      <div className={classes.field}>
        <IconSearch size={18} aria-hidden />
        <input
          // biome-ignore lint/a11y/noAutofocus: the user has asked to type here
          autoFocus
          role="combobox"
          aria-label={title}
          aria-controls="palette-list"
          aria-expanded={entries.length > 0}
          aria-activedescendant={current && `palette-${index}`}
          autoComplete="off"
          spellCheck={false}
          placeholder={placeholder}
          value={typed}
          onKeyDown={onKeyDown}
          onChange={({ target }) => {
            setTyped(target.value);
            setMoved(undefined);
            setEntered(false);
          }}
        />
        {pending && <Loader size={14} className={classes.loader} aria-hidden />}
      </div>
      {error && (
        <p role="alert" className={classes.note}>
          The flow cannot be searched. {error.message}
        </p>
      )}
      <div
        id="palette-list"
        role="listbox"
        aria-label={title}
        aria-busy={pending}
        tabIndex={-1}
        hidden={entries.length === 0}
        className={classes.list}
        onMouseDown={(event) => event.preventDefault()}
      >
        {sections.map((section) => (
          // biome-ignore lint/a11y/useSemanticElements: it is a group of options
          <div key={section.title} role="group" aria-label={section.title} className={section.last ? classes.last : undefined}>
            <div className={classes.heading} aria-hidden="true">
              {below ? title : section.title}
              <span>{section.note}</span>
            </div>
            {section.entries.map((entry) => (
              // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the field keeps the focus, and takes the keys
              <div
                key={entry.key}
                id={`palette-${entries.indexOf(entry)}`}
                role="option"
                aria-selected={entry === current}
                aria-disabled={entry.blocked}
                className={classes.row}
                onClick={() => choose(entry)}
              >
                <Row entry={entry} query={section.last ? "" : text} />
              </div>
            ))}
          </div>
        ))}
      </div>
      {entries.length === 0 && !pending && !error && (
        <p role="status" className={classes.note}>
          {text ? `None matches “${text}”.` : none}
        </p>
      )}
    </Paper>
  );
}
