import type { ReactNode } from "react";
import type { Schemas } from "../api/client";
import { bytes, count, plural } from "../format";
import { setParams } from "../route";
import classes from "./preview.module.css";

/** The values of the parameter "drawer.file". */
export const INPUT = "input";
export const LOG = "log";
export const fileKey = (relationship: string, index: number): string => `${relationship}:${index}`;

export const showFile = (key: string, line?: number): void =>
  setParams({ "drawer.file": key, "drawer.line": line?.toString(), ...(line && { "drawer.show": "content" }) }, "replace");

interface Props {
  routes: Schemas["PreviewRoute"][];
  shown?: string;
  hasInput: boolean;
  hasLog: boolean;
}

/** Lists the sample, each relationship with its first FlowFiles, and the log. Those with any come first. */
export function Outputs({ routes, shown, hasInput, hasLog }: Props): ReactNode {
  const item = (key: string, name: string, detail?: string): ReactNode => (
    <button key={key} type="button" aria-current={key === shown} onClick={() => showFile(key)}>
      <span>{name}</span> {detail && <small>{detail}</small>}
    </button>
  );
  return (
    <nav aria-label="Outputs" className={classes.outputs}>
      {hasInput && item(INPUT, "Input")}
      {routes
        .toSorted((a, b) => Number(b.count > 0) - Number(a.count > 0))
        .map(({ name, failure, count: all, flowFiles }) => (
          <fieldset key={name} aria-label={`${name}, ${plural(all, "FlowFile")}`} data-used={all > 0} data-failure={failure}>
            <div>
              <span>{name}</span> <small>{count(all)}</small>
            </div>
            {flowFiles.map(({ attributes, size }, index) => item(fileKey(name, index), attributes.filename || "No filename", bytes(size)))}
            {all > flowFiles.length && <p>and {count(all - flowFiles.length)} more</p>}
          </fieldset>
        ))}
      {hasLog && item(LOG, "Log")}
    </nav>
  );
}
