import type { EditorView } from "@codemirror/view";
import { type ReactNode, useEffect, useRef } from "react";
import { api, type Schemas } from "../api/client";
import { count } from "../format";
import { useForm } from "../panel/form/form";
import { draftSteps, parameterSteps, sampleOwner, useChoices } from "./context";
import classes from "./editor.module.css";
import { marksOf, renamed } from "./marks";
import { Note, Remedy } from "./Note";
import { SampleButton } from "./SampleButton";
import { useSample } from "./sample";
import { type Language, unclosedAt } from "./syntax";
import { useTrial } from "./trial";
import { underline } from "./view";

type Evaluation = Schemas["Evaluation"];

const MOST_RECORDS = 3;
const MOST_TEXT = 400;

function Text({ text }: { text?: string }): ReactNode {
  if (!text) return <i>{text === undefined ? "null" : "empty"}</i>;
  return text.length > MOST_TEXT ? `${text.slice(0, MOST_TEXT)}…` : text;
}

/** What a RecordPath selects, with a line for each of the first records. */
function Records({ records = [], cut }: Evaluation): ReactNode {
  const more = records.length - MOST_RECORDS;
  return (
    <>
      {records.slice(0, MOST_RECORDS).map(({ count: all, values }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a record has only its place
        <div key={index} className={classes.clipped}>
          {values.length === 0 && <i>nothing</i>}
          {values.length === 1 ? <Text text={values[0]?.text} /> : values.map(({ text }) => text?.slice(0, 80) ?? "null").join(", ")}
          {all > values.length && ", …"}
        </div>
      ))}
      {more > 0 && <i>and {cut ? "" : count(more)} more</i>}
    </>
  );
}

function sentenceOf({ message, line, column }: Schemas["EvaluationError"], text: string): string {
  if (!column) return message.replace(/^\p{Ll}/u, (letter) => letter.toUpperCase());
  return `${text.includes("\n") ? `Line ${line}, column` : "Column"} ${column}: ${message}`;
}

interface Props {
  id: string;
  label: string;
  view: EditorView;
  value: string;
  onChange: (value: string) => void;
  componentId: string;
  property: string;
  language: Language;
  /** It is evaluated for each FlowFile. */
  perFile: boolean;
  /** The form says what is wrong with the text. */
  explained: boolean;
}

/** What a field's text gives for the sample, and what is amiss with it. */
export function Result({ id, label, view, value, onChange, componentId, property, language, perFile, explained }: Props): ReactNode {
  const form = useForm();
  const owner = sampleOwner(form, componentId);
  const sample = useSample(owner, perFile);
  const { kind, groupId } = form.parts[componentId] ?? {};
  const choices = useChoices(componentId);
  const question: Schemas["EvaluationInput"] = language.recordPath
    ? { recordPath: value, componentId, steps: draftSteps(form) }
    : { expression: value, componentId: kind === "PROCESSOR" ? componentId : groupId, property, choices, steps: parameterSteps(form) };
  const trial = useTrial("evaluate", sample === undefined ? undefined : { ...question, sample: sample?.input }, (body, signal) =>
    api.POST("/millrace/evaluate", { body, signal }),
  );
  const { body, answer } = trial.data ?? {};
  const text = body?.expression ?? body?.recordPath ?? "";
  const needsSample = answer !== undefined && perFile && !body?.sample && (language.recordPath || answer.lacking.length > 0);
  const error = needsSample && !answer.error?.syntax ? undefined : answer?.error;
  const lacking = needsSample ? undefined : answer?.lacking;

  useEffect(
    () => underline(view, text, marksOf(text, language, { error, lacking: lacking ?? [] })),
    [view, text, language, error, lacking],
  );
  useEffect(() => () => underline(view, undefined, []), [view]);
  const element = useRef<HTMLDivElement>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the result is of no use below the fold, which rises when the form objects
  useEffect(() => {
    if (answer && view.hasFocus) element.current?.scrollIntoView({ block: "nearest" });
  }, [answer, view, explained]);

  return (
    <div
      ref={element}
      id={id}
      role="status"
      aria-live={view.hasFocus ? "polite" : "off"}
      aria-label={`Result of ${label}`}
      aria-atomic={false}
      className={classes.result}
    >
      <div className={classes.line}>
        <span aria-hidden>=</span>
        <div className={classes.value}>
          {!answer || error ? (
            <i>{error || trial.isError ? "no result" : "…"}</i>
          ) : answer.supplied ? (
            <i>depends on {answer.supplied.join(" and ")}: see Preview</i>
          ) : needsSample ? (
            <i>needs a sample</i>
          ) : language.recordPath ? (
            <Records {...answer} />
          ) : (
            <Text text={answer.result} />
          )}
        </div>
        {perFile && sample !== undefined && <SampleButton owner={owner} sample={sample} />}
      </div>
      {trial.error && <Note level="error">{trial.error.message}</Note>}
      {error && !(explained && error.syntax) && <Note level="error">{sentenceOf(error, text)}</Note>}
      {unclosedAt(text, language) !== undefined && <Note level="warning">An expression is not closed, so it is plain text.</Note>}
      {lacking &&
        answer?.warnings.map((warning, index) => {
          const { name = "", nearest } = lacking[index] ?? {};
          const mended = nearest ? renamed(value, language, name, nearest) : value;
          const mend = (): void => {
            onChange(mended);
            view.focus();
          };
          return (
            <Note key={warning} level="warning">
              {warning} {mended !== value && <Remedy onClick={mend}>Use {nearest}</Remedy>}
            </Note>
          );
        })}
    </div>
  );
}
