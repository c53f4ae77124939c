import { Checkbox } from "@mantine/core";
import type { ReactNode } from "react";
import type { Schemas } from "../../api/client";
import { endTitle } from "../../api/model";
import { useScene } from "../../api/scene";
import classes from "../fields/fields.module.css";
import { ReasonList } from "../fields/Reasons";
import { Setting } from "../fields/Setting";
import { useMatcher } from "../form/filter";
import { useForm } from "../form/form";
import { listOf } from "../model/parts";

const lists = { Terminate: "autoTerminatedRelationships", Retry: "retriedRelationships" } as const;

function Relationship({ name, description }: Schemas["Relationship"]): ReactNode {
  const { owner, saved, set, findings } = useForm();
  const destinations = useScene((scene) =>
    Object.values(scene.wires)
      .filter(({ from, relationships }) => from.node === owner.id && relationships.includes(name))
      .map(({ to }) => endTitle(scene, to))
      .join(", "),
  );
  const reasons = findings(owner).reasons.filter(({ relationship }) => relationship === name);
  const changed = Object.values(lists).some(
    (field) => listOf(owner, field).includes(name) !== listOf(saved[owner.id], field).includes(name),
  );
  const box = (label: keyof typeof lists): ReactNode => {
    const names = listOf(owner, lists[label]);
    const checked = names.includes(name);
    return (
      <Checkbox
        ml={8}
        label={label}
        aria-label={`${label} ${name}`}
        styles={{ label: { paddingLeft: 6 } }}
        checked={checked}
        disabled={label === "Terminate" && destinations !== "" && !checked}
        onChange={() => set(owner, lists[label], checked ? names.filter((other) => other !== name) : [...names, name].sort())}
      />
    );
  };
  return (
    <div data-match className={classes.field} data-invalid={reasons.length > 0 || undefined} data-changed={changed || undefined}>
      <div className={classes.row}>
        <div className={classes.label}>
          <b>{name}</b>
        </div>
        {box("Terminate")}
        {box("Retry")}
      </div>
      <div className={classes.entry}>
        <ReasonList reasons={reasons} />
        <div className="hint">
          {description} {destinations && `Connected to ${destinations}.`}
        </div>
      </div>
    </div>
  );
}

export function Relationships(): ReactNode {
  const { owner, findings } = useForm();
  const matches = useMatcher();
  const { relationships = [], reasons } = findings(owner);
  return (
    <>
      {relationships.length === 0 && <div className="hint">It has none.</div>}
      {relationships
        .filter(({ name }) => matches(`${name} terminate retry`))
        .map((relationship) => (
          <Relationship key={relationship.name} {...relationship} />
        ))}
      {(listOf(owner, lists.Retry).length > 0 || reasons.some(({ setting }) => setting === "maxBackoffPeriod")) && (
        <>
          <Setting name="retryCount" />
          <Setting name="backoffMechanism" />
          <Setting name="maxBackoffPeriod" />
        </>
      )}
    </>
  );
}
