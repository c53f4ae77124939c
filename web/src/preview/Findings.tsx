import { Button } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { Schemas } from "../api/client";
import { Note, Remedy } from "../editor/Note";
import { count } from "../format";
import { setDraftProperty } from "../panel/draft";
import { announce, attempt } from "../ui/notify";
import { INPUT, showFile } from "./Outputs";
import classes from "./preview.module.css";

const FIRST_SHOWN = 2;

function Fix({ fix: { service, property, value } }: { fix: Schemas["PreviewFix"] }): ReactNode {
  const label = value === "true" ? `Turn on “${property}”` : `Set “${property}” to ${value}`;
  const mend = async (): Promise<void> => {
    await setDraftProperty(service.id, property, value);
    announce(`The draft changes ${property} of ${service.name}.`);
    document.getElementById("drawer")?.focus(); // the button is about to go
  };
  return (
    <Button variant="default" size="compact-xs" h={24} fz={12} onClick={() => attempt(mend)}>
      {label}
    </Button>
  );
}

/** What went wrong in a preview, and the rows of the sample that were probably not read as they were meant. */
export function Findings({ result: { errors, stayed, notices, noticeCount } }: { result: Schemas["PreviewResult"] }): ReactNode {
  const [all, setAll] = useState(false);
  const listed = all ? notices : notices.slice(0, FIRST_SHOWN);
  const more = noticeCount - listed.length;
  return (
    <div role="status" aria-label="Findings" aria-atomic={false} tabIndex={errors.length > 0 ? 0 : undefined} className={classes.findings}>
      {listed.map(({ line, row, message, fix }) => (
        <div key={line} className={classes.notice}>
          <Note level="warning">
            <Remedy onClick={() => showFile(INPUT, line)}>Line {count(line)}</Remedy> <code>{row}</code> {message}
          </Note>
          {fix && <Fix fix={fix} />}
        </div>
      ))}
      {more > 0 && (
        <div className={classes.more}>
          {all ? `And ${count(more)} more.` : <Remedy onClick={() => setAll(true)}>Show {count(more)} more</Remedy>}
        </div>
      )}
      {[...new Set(errors)].map((error) => (
        <Note key={error} level="error">
          {error}
        </Note>
      ))}
      {stayed && <Note level="warning">The sample would stay in its queue. {stayed}</Note>}
    </div>
  );
}
