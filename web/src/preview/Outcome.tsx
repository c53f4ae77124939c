import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Schemas } from "../api/client";
import { Attributes } from "../content/Attributes";
import { ContentView } from "../content/ContentView";
import type { Source } from "../content/source";
import { Waiting } from "../content/Waiting";
import { Note } from "../editor/Note";
import { contentQuery } from "../editor/sample";
import { count } from "../format";
import { useParam } from "../route";
import { Empty } from "../ui/Empty";
import { Findings } from "./Findings";
import { fileKey, INPUT, LOG, Outputs } from "./Outputs";
import classes from "./preview.module.css";

type Result = Schemas["PreviewResult"];

/** A pasted sample gets a new uuid at each run, which is no change that the processor makes. */
function comparable(attributes: Record<string, string>, sample?: Source): Record<string, string> {
  const { uuid: _, ...rest } = attributes;
  return sample?.content === undefined ? attributes : rest;
}

function Log({ result: { messages, counters } }: { result: Result }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <section aria-label="Log" tabIndex={0} className={classes.log}>
      {messages.map(({ level, component, message }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: messages can repeat
        <div key={index}>
          <span>{level}</span>
          <pre>{`${component}: ${message}`}</pre>
        </div>
      ))}
      {Object.entries(counters).map(([name, added]) => (
        <div key={name}>
          <span>COUNTER</span>
          <pre>{`${name} would change by ${count(added)}`}</pre>
        </div>
      ))}
    </section>
  );
}

/** What came of a preview: each relationship's FlowFiles, beside the sample. */
export function Outcome({ result, sample }: { result: Result; sample?: Source }): ReactNode {
  const input = useQuery({ ...contentQuery(sample ?? {}), enabled: sample !== undefined, placeholderData: keepPreviousData });
  const [wanted, line] = [useParam("drawer.file"), useParam("drawer.line")];
  if (result.problems.length > 0) {
    return (
      <div className={classes.problems}>
        <strong>The processor is invalid, so nothing has run</strong>
        {result.problems.map((problem) => (
          <Note key={problem} level="warning">
            {problem}
          </Note>
        ))}
      </div>
    );
  }
  const files = new Map(result.relationships.flatMap(({ name, flowFiles }) => flowFiles.map((file, i) => [fileKey(name, i), file])));
  const hasLog = result.messages.length + Object.keys(result.counters).length > 0;
  const keys = [...files.keys(), ...(sample ? [INPUT] : []), ...(hasLog ? [LOG] : [])];
  const shown = keys.find((key) => key === wanted) ?? keys[0];
  const file = files.get(shown ?? "");
  const before = sample && input.data && comparable(input.data.attributes, sample);
  return (
    <>
      <Findings result={result} />
      <div className={classes.panes}>
        <Outputs routes={result.relationships} shown={shown} hasInput={sample !== undefined} hasLog={hasLog} />
        {file && (
          <>
            <Attributes attributes={comparable(file.attributes, sample)} before={before} />
            <ContentView
              source={{ content: file.content, contentBase64: file.contentBase64 }}
              filename={file.attributes.filename}
              fullSize={file.size}
            />
          </>
        )}
        {shown === INPUT &&
          (before ? (
            <>
              <Attributes attributes={before} />
              <ContentView source={sample} filename={before.filename} line={Number(line) || undefined} />
            </>
          ) : (
            <Waiting query={input} title="The sample cannot be shown" />
          ))}
        {shown === LOG && <Log result={result} />}
        {!shown && <Empty title="Nothing came out" />}
      </div>
    </>
  );
}
