import { IconFolder, IconTrash } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { api, type Schemas } from "../../api/client";
import { draftSteps, sampleOwner } from "../../editor/context";
import { Note, Remedy } from "../../editor/Note";
import { useSample } from "../../editor/sample";
import { useTrial } from "../../editor/trial";
import { bytes, count, plural } from "../../format";
import { useForm } from "../form/form";
import classes from "./aids.module.css";
import type { PropertyAidProps } from "./PropertyAid";

const FIRST_SHOWN = 4;
const LOOK_AGAIN_MS = 3000;

function summaryOf({ count: n, size, more }: Schemas["FolderMatches"]): string {
  if (more) return `At least ${count(n)} files match. The folder is too large to search here.`;
  return n === 0 ? "No file matches now" : `${plural(n, "file matches", "files match")} · ${bytes(size)}`;
}

function Matches({ matches }: { matches: Schemas["FolderMatches"] }): ReactNode {
  const [all, setAll] = useState(false);
  const { files, deletes, skipped } = matches;
  const folds = files.length > FIRST_SHOWN + 1;
  return (
    <>
      <div className={classes.indented}>
        <div className={classes.dim}>{summaryOf(matches)}</div>
        {files.length > 0 && (
          <ul aria-label="Files that match" className={classes.rows}>
            {files.slice(0, folds && !all ? FIRST_SHOWN : undefined).map(({ name, size }) => (
              <li key={name}>
                <code>{name}</code>
                <span className={classes.dim}>{bytes(size)}</span>
              </li>
            ))}
          </ul>
        )}
        {folds && (
          <Remedy onClick={() => setAll(!all)}>
            {all ? "Show fewer" : `Show ${matches.count > files.length ? "the first" : "all"} ${files.length}`}
          </Remedy>
        )}
      </div>
      {skipped.slice(0, FIRST_SHOWN).map((why) => (
        <Note key={why} level="warning">
          {why}
        </Note>
      ))}
      {deletes && (
        <div className={classes.head} data-deletes>
          <IconTrash size={14} aria-hidden />
          Files that match will be deleted once they are taken in.
        </div>
      )}
    </>
  );
}

/** Where a folder property leads, and what the draft would find and do there. */
export function FolderAid({ componentId, property, values }: PropertyAidProps): ReactNode {
  const form = useForm();
  const sample = useSample(sampleOwner(form, componentId), Boolean(values[property]?.includes("${")));
  const steps = draftSteps(form);
  const trial = useTrial(
    "folder",
    sample === undefined ? undefined : { componentId, property, steps, sample: sample?.input },
    (body, signal) => api.POST("/millrace/aids/folder", { body, signal }),
    ({ matches }) => !matches?.more && LOOK_AGAIN_MS,
  );
  const { path, refusal, invalid, created, matches } = trial.data?.answer ?? {};
  if (trial.error) return <Note level="error">{trial.error.message}</Note>;
  if (refusal) return !invalid && <Note level="warning">{refusal}</Note>; // the form gives each reason for being invalid
  return (
    path && (
      <fieldset aria-label={`Folder of ${property}`} className={classes.aid}>
        <div className={classes.head}>
          <IconFolder size={14} aria-hidden />
          <code>{path}</code>
        </div>
        {created && <div className={`${classes.indented} ${classes.dim}`}>It does not exist yet, and will be made.</div>}
        {matches && <Matches matches={matches} />}
      </fieldset>
    )
  );
}
