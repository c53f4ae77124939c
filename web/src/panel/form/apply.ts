import { notifyManager } from "@tanstack/react-query";
import { answer, api, queries, type Schemas } from "../../api/client";
import { edit, reasonOf } from "../../api/edits";
import { announce, warn } from "../../ui/notify";
import { draftOf, redraft, type Saved, savedOf, savedQuery, useDrafts } from "../draft";
import { conflictsOf, type Draft, inForce, leftOver } from "../model/changes";
import { stepsOf } from "../model/steps";

export type Check = Schemas["FormCheck"];

/** Asks what would come of a draft. The answer is null for one without changes. */
export function checkQuery(owner: string, { parts, version }: Saved, whole: Draft) {
  const draft = inForce(parts, whole, owner);
  const versions = Object.values(draft).flatMap(({ changes }) => Object.values(changes).flatMap(({ secretSince }) => secretSince ?? []));
  const body = { steps: stepsOf(parts, draft, owner), since: versions.length > 0 ? Math.min(...versions) : undefined };
  return {
    queryKey: ["form check", owner, version, body],
    queryFn: async (): Promise<Check | null> =>
      body.steps.length === 0 ? null : answer(api.POST("/millrace/forms/{id}/check", { params: { path: { id: owner } }, body })),
    gcTime: 5000,
  };
}

/** Applies a draft as one edit, and reports whether nothing is left of it. What stands in its way shows in the form's footer. */
export async function apply(owner: string, stopInvalid = false): Promise<boolean> {
  if (useDrafts.getState().applying) return false;
  const whole = draftOf(owner);
  const saved = await queries.fetchQuery(savedQuery(owner));
  const check = await queries.fetchQuery(checkQuery(owner, saved, whole));
  if (!check) return true;
  const draft = inForce(saved.parts, whole, owner);
  if (check.refusal || (check.broken.length > 0 && !stopInvalid) || conflictsOf(saved.parts, draft, check.secrets).length > 0) {
    announce("Not applied. The foot of the panel says why.");
    return false;
  }
  if (useDrafts.getState().applying || savedOf(owner)?.version !== saved.version) return apply(owner, stopInvalid);
  useDrafts.setState({ applying: owner });
  try {
    const outcome = await edit(stepsOf(saved.parts, draft, owner, true), { stopInvalid });
    if (!outcome) return false;
    // The form must hear of what is saved before the draft goes, or for a moment it has neither, and forgets its new rows.
    await new Promise<void>((heard) => notifyManager.schedule(heard));
    const { parts, version } = savedOf(owner) ?? saved;
    redraft(owner, (now) => leftOver(now, whole, parts, version));
    if (outcome.notStarted.length > 0) warn("Some services were not enabled", outcome.notStarted.map(reasonOf));
    return true;
  } finally {
    useDrafts.setState({ applying: undefined });
  }
}
