// biome-ignore-all lint/suspicious/noArrayIndexKey: names of columns can repeat, and their order is fixed
import { Anchor } from "@mantine/core";
import type { ReactNode } from "react";
import type { Schemas } from "../api/client";
import classes from "./content.module.css";
import { Scroller } from "./Scroller";

const isNumber = (cell?: string | null): boolean => /^\s*[-+]?\d[\d.,]*(e[-+]?\d+)?( (bytes?|[KMGT]B))?\s*$/i.test(cell ?? "");

const reveal = (row: HTMLElement | null): void => row?.scrollIntoView({ block: "nearest" });

interface Props {
  table: Schemas["ContentTable"];
  label: string;
  /** What the rows' numbers count. */
  unit: string;
  /** The number of a row to mark. */
  marked?: number;
  /** Makes the first cell of each row a button. */
  onOpen?: (row: number) => void;
}

export function TableView({ table: { columns, rows, wider }, label, unit, marked, onOpen }: Props): ReactNode {
  const numeric = columns.map((_, i) => rows.some(({ cells }) => cells[i]) && rows.every(({ cells }) => !cells[i] || isNumber(cells[i])));
  return (
    <Scroller label={label}>
      <table className={classes.table}>
        <thead>
          <tr>
            <th scope="col">{unit}</th>
            {columns.map((name, i) => (
              <th key={i} scope="col" data-numeric={numeric[i] || undefined}>
                {name.trim() ? name : <i>column {i + 1}</i>}
              </th>
            ))}
            <td>{wider && <i>more columns are left out</i>}</td>
          </tr>
        </thead>
        <tbody>
          {rows.map(({ number, cells }) => (
            <tr key={number} ref={number === marked ? reveal : undefined} aria-current={number === marked || undefined}>
              <th scope="row">{number}</th>
              {columns.map((_, i) => (
                <td key={i} data-numeric={numeric[i] || undefined}>
                  {onOpen && i === 0 ? (
                    <Anchor component="button" inherit onClick={() => onOpen(number)}>
                      {cells[i] || "Unnamed"}
                    </Anchor>
                  ) : (
                    <div>{cells[i] === null ? <i>null</i> : cells[i]}</div>
                  )}
                </td>
              ))}
              <td />
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  );
}
