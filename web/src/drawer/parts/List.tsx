import { defaultRangeExtractor, useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";
import classes from "./parts.module.css";

interface Props<T> {
  label: string;
  items: T[];
  keyOf: (item: T) => string;
  rowHeight: number;
  /** The key of the item that is shown beside the list. With one, the arrow keys pick as they move. */
  current?: string;
  onPick: (item: T) => void;
  /** Draws what is in an item's button. */
  children: (item: T) => ReactNode;
  /** Draws what stands before the button. A control there takes the tabIndex, so that Tab stops in one row only. */
  lead?: (item: T, tabIndex: number) => ReactNode;
  className?: string;
  /** Stands after the last row. */
  foot?: ReactNode;
}

/** A list of any length, of which only the rows in sight are drawn. */
export function List<T>({ label, items, keyOf, rowHeight, current, onPick, children, lead, className, foot }: Props<T>): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const [focused, setFocused] = useState<string>();
  const indexOf = (key?: string): number => items.findIndex((item) => keyOf(item) === key);
  const shown = indexOf(current);
  const active = [indexOf(focused), shown].find((index) => index >= 0) ?? 0;
  const rows = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 12,
    rangeExtractor: (range) => [...new Set([...defaultRangeExtractor(range), active])].sort((a, b) => a - b),
  });
  // biome-ignore lint/correctness/useExhaustiveDependencies: rows that come and go must not move the list
  useEffect(() => {
    if (shown >= 0) rows.scrollToIndex(shown);
  }, [current]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const by = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: items.length, Home: -items.length }[event.key];
    const index = Math.max(0, Math.min(items.length - 1, active + (by ?? 0)));
    const item = items[index];
    if (by === undefined || item === undefined) return;
    event.preventDefault();
    flushSync(() => setFocused(keyOf(item)));
    scroller.current?.querySelector<HTMLElement>(`[aria-posinset="${index + 1}"] > button:last-child`)?.focus();
    if (current !== undefined) onPick(item);
  };
  return (
    <div ref={scroller} className={classes.list}>
      <ul aria-label={label} style={{ height: rows.getTotalSize() }} onKeyDown={onKeyDown}>
        {rows.getVirtualItems().map(({ index, start }) => {
          const item = items[index] as T;
          const [key, tabIndex] = [keyOf(item), index === active ? 0 : -1];
          return (
            <li
              key={key}
              aria-posinset={index + 1}
              aria-setsize={items.length}
              data-current={key === current || undefined}
              style={{ top: start, height: rowHeight }}
              onFocus={() => setFocused(key)}
            >
              {lead?.(item, tabIndex)}
              <button
                type="button"
                className={className}
                tabIndex={tabIndex}
                aria-current={key === current || undefined}
                onClick={() => onPick(item)}
              >
                {children(item)}
              </button>
            </li>
          );
        })}
      </ul>
      {foot}
    </div>
  );
}
