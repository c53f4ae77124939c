/** Keeps each form's unapplied changes, under the id of the part that the form is for. */

import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { create } from "zustand";
import { answer, api, queries } from "../api/client";
import type { Step } from "../api/steps";
import { useRoute } from "../route";
import { type Draft, inForce, withValue } from "./model/changes";
import { fieldOf, type Parts, partsOf, type Value } from "./model/parts";
import { stepsOf } from "./model/steps";

export interface Saved {
  version: number;
  parts: Parts;
}

export const savedQuery = (id: string) => ({
  queryKey: ["flow", "form", id],
  queryFn: async (): Promise<Saved> => {
    const form = await answer(api.GET("/millrace/forms/{id}", { params: { path: { id } } }));
    return { version: form.version, parts: partsOf(form) };
  },
});

export const savedOf = (owner: string): Saved | undefined => queries.getQueryData(savedQuery(owner).queryKey);

interface Drafts {
  drafts: Record<string, Draft>;
  /** The owner of the form in the panel. */
  open?: string;
  /** The owner whose draft is on its way to the server. */
  applying?: string;
}

export const useDrafts = create<Drafts>(() => ({ drafts: {} }));

export const NO_DRAFT: Draft = {};

export const draftOf = (owner: string): Draft => useDrafts.getState().drafts[owner] ?? NO_DRAFT;

export function redraft(owner: string, change: (draft: Draft) => Draft): void {
  useDrafts.setState(({ drafts }) => ({ drafts: { ...drafts, [owner]: change(draftOf(owner)) } }));
}

/** Changes a field of any part of a form that has been loaded. */
export function setField(owner: string, id: string, field: string, value: Value, secret = false): void {
  const { parts = {}, version = 0 } = savedOf(owner) ?? {};
  redraft(owner, (draft) => withValue(draft, parts, id, field, value, secret ? version : undefined));
}

/** The form in which a component is edited: its own, or for a service the first of some that shows it. */
function ownerOf(id: string, ...forms: (string | undefined)[]): string {
  const shows = (owner?: string): boolean => owner !== undefined && (id in draftOf(owner) || id in (savedOf(owner)?.parts ?? {}));
  return forms.find(shows) ?? id;
}

/** The unapplied edit of a processor or service, with its nested services and new parameters. */
export function useDraftSteps(componentId: string): Step[] {
  const owner = useDrafts(({ open }) => ownerOf(componentId, open));
  const draft = useDrafts(({ drafts, applying }) => (applying === owner ? undefined : drafts[owner]));
  const saved = useQuery({ ...savedQuery(owner), enabled: draft !== undefined, refetchOnMount: false }).data?.parts;
  return useMemo(() => (saved && draft ? stepsOf(saved, inForce(saved, draft, owner), owner) : []), [saved, draft, owner]);
}

/** Sets a property in a draft. That of a service goes into the draft of the processor that the drawer or the panel is about. */
export async function setDraftProperty(componentId: string, name: string, value: string | null): Promise<void> {
  const { params, select } = useRoute.getState();
  const subject = params.pin ?? select[0];
  if (subject) await queries.ensureQueryData(savedQuery(subject));
  const owner = ownerOf(componentId, subject, useDrafts.getState().open);
  await queries.ensureQueryData(savedQuery(owner));
  setField(owner, componentId, fieldOf("property", name), value);
}

function hasChanges(owner: string): boolean {
  const saved = savedOf(owner)?.parts;
  return Object.keys(saved ? inForce(saved, draftOf(owner), owner) : draftOf(owner)).length > 0;
}

export const useHasDraft = (owner: string): boolean => useDrafts(({ drafts }) => owner in drafts && hasChanges(owner));

addEventListener("beforeunload", (event) => {
  if (Object.keys(useDrafts.getState().drafts).some(hasChanges)) event.preventDefault();
});
