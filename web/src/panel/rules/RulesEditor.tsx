import { type ReactNode, useId, useMemo, useState } from "react";
import { flushSync } from "react-dom";
import { announce } from "../../ui/notify";
import type { AnnotationEditorProps } from "../annotations";
import { Choose } from "../fields/controls";
import fields from "../fields/fields.module.css";
import { usePaged } from "../fields/paged";
import { ReasonList } from "../fields/Reasons";
import { Setting } from "../fields/Setting";
import type { Reason } from "../model/parts";
import { type Criteria, newRule, type Rule, readCriteria, writeCriteria } from "./criteria";
import { AddButton, RuleCard } from "./RuleCard";
import classes from "./rules.module.css";

/** So many rules start open. */
const FEW = 2;

const policies: Record<string, string> = {
  USE_CLONE: "Each gets its own copy of the FlowFile",
  USE_ORIGINAL: "All change the FlowFile, and the last wins",
};

/** The server starts what it says of a rule with the rule's number. */
const RULE_REASON = /^Rule (\d+) \("(?:[^"\\]|\\.)*"(?:\.\.\.)?\): (.)/;

/** Those about a rule, without the words that name it; or with 0, the others. */
const reasonsOf = (reasons: Reason[], number: number): Reason[] =>
  reasons
    .filter(({ text }) => Number(RULE_REASON.exec(text)?.[1] ?? 0) === number)
    .map(({ text }) => ({ text: text.replace(RULE_REASON, (_all, _number, first: string) => first.toUpperCase()) }));

function Rules({ componentId, criteria, reasons, onChange }: AnnotationEditorProps & { criteria: Criteria }): ReactNode {
  const { policy, rules } = criteria;
  const id = useId();
  const [open, setOpen] = useState(() => (rules.length <= FEW ? rules.map((rule) => rule.id) : []));
  const general = reasonsOf(reasons, 0);
  const [page, more] = usePaged(rules);
  const setRules = (rules: Rule[]): void => onChange(writeCriteria({ policy, rules }));
  const focus = (suffix: string): void => document.getElementById(`${id}-${suffix}`)?.focus();

  function add(): void {
    const rule = newRule();
    flushSync(() => {
      setOpen([...open, rule.id]);
      setRules([...rules, rule]);
    });
    focus(`${rule.id}-name`);
  }

  function move(from: number, to: number): void {
    const [rule, pressed] = [rules[from], document.activeElement];
    if (!rule || !rules[to]) return;
    flushSync(() => setRules(rules.toSpliced(from, 1).toSpliced(to, 0, rule)));
    if (pressed instanceof HTMLElement) pressed.focus(); // a browser drops the focus of what is moved
    announce(`It is now rule ${to + 1} of ${rules.length}.`);
  }

  return (
    <div className={classes.rules}>
      <div className="hint">
        A rule sets further attributes when all its conditions are true, and overrides properties of the same name.
      </div>
      {general.length > 0 && (
        <div data-invalid>
          <ReasonList reasons={general} />
        </div>
      )}
      {rules.map(
        (rule, i) =>
          (i < page.length || open.includes(rule.id) || reasonsOf(reasons, i + 1).length > 0) && (
            <RuleCard
              key={rule.id}
              id={`${id}-${rule.id}`}
              componentId={componentId}
              rule={rule}
              number={i + 1}
              isLast={i === rules.length - 1}
              reasons={reasonsOf(reasons, i + 1)}
              open={open.includes(rule.id)}
              onToggle={() => setOpen(open.includes(rule.id) ? open.filter((other) => other !== rule.id) : [...open, rule.id])}
              onChange={(changed) => setRules(rules.with(i, changed))}
              onMove={(by) => move(i, i + by)}
              onRemove={() => {
                setRules(rules.toSpliced(i, 1));
                focus("add");
              }}
            />
          ),
      )}
      {more}
      <AddButton id={`${id}-add`} onClick={add}>
        Add a rule
      </AddButton>
      {(rules.length > 1 || !Object.hasOwn(policies, policy)) && (
        <div>
          <div className={fields.label}>
            <label htmlFor={`${id}-policy`}>When several rules apply</label>
            <span>FlowFile policy</span>
          </div>
          <Choose
            id={`${id}-policy`}
            data={Object.entries({ [policy]: policy, ...policies }).map(([value, label]) => ({ value, label }))}
            value={policy}
            onChange={(chosen) => chosen && onChange(writeCriteria({ policy: chosen, rules }))}
          />
        </div>
      )}
    </div>
  );
}

export default function RulesEditor(props: AnnotationEditorProps): ReactNode {
  const criteria = useMemo(() => readCriteria(props.value), [props.value]);
  if (criteria) return <Rules {...props} criteria={criteria} />;
  return <Setting name="annotationData" label="Rules as XML" help="This is not well-formed XML. Correct it, or empty it to start again." />;
}
