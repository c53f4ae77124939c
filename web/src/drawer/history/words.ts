import type { Schemas } from "../../api/client";

export type Change = Schemas["ShownChange"];
export type Field = Change["fields"][number];

/** The settings that the panel names otherwise than a flow definition does. */
const names: Record<string, string> = {
  scheduledState: "State",
  schedulingPeriod: "Run schedule",
  concurrentlySchedulableTaskCount: "Concurrent tasks",
  autoTerminatedRelationships: "Terminated",
  retriedRelationships: "Retried",
  selectedRelationships: "Relationships",
  backPressureObjectThreshold: "Back pressure count",
  backPressureDataSizeThreshold: "Back pressure size",
  groupIdentifier: "Group",
  parameterContextName: "Parameter context",
  label: "Text",
};

/** A property or parameter keeps its name. A setting's becomes words. */
export function fieldName({ name, of }: Field): string {
  if (of) return name;
  const words = name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`).replace(/flow file/, "FlowFile");
  return names[name] ?? words.charAt(0).toUpperCase() + words.slice(1);
}

function plain(value: unknown): string {
  if (Array.isArray(value)) return value.map((item) => (typeof item === "object" ? `(${plain(item)})` : item)).join(", ");
  return typeof value === "object" && value ? Object.values(value).map(plain).join(", ") : String(value);
}

/** Settings that are lists or objects, which the server gives as JSON. */
const structured = /^(position|bends|style|prioritizers|inheritedParameterContexts|\w+Relationships)$/;

/** One side of a field's change as people read it, or undefined if it was not set. */
export function valueText(kind: string, field: Field, side: "old" | "new"): string | undefined {
  const value = field[`${side}Name`] ?? field[side];
  if (value === undefined || field.of) return value;
  if (structured.test(field.name)) return plain(JSON.parse(value)) || undefined;
  if (field.name !== "scheduledState") return value;
  return { RUNNING: "Running", DISABLED: "Disabled", ENABLED: kind === "CONTROLLER_SERVICE" ? "Enabled" : "Stopped" }[value] ?? value;
}

/** Two long texts without most of what they start with alike, so that their difference is in sight. */
export function fromDifference(a = "", b = "", lead = 40): [string, string] | undefined {
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  return same > 2 * lead ? [`…${a.slice(same - lead)}`, `…${b.slice(same - lead)}`] : undefined;
}
