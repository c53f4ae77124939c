import { answer, api, type Schemas } from "../../api/client";
import { change, reasonOf } from "../../api/edits";
import { tell, warn } from "../../ui/notify";

export type Version = Schemas["Version"];

export const readArchive = (
  query: { componentId?: string; before?: number; limit: number },
  signal: AbortSignal,
): Promise<Schemas["Archive"]> => answer(api.GET("/millrace/archive", { params: { query }, signal }));

/** Takes back one edit, or puts the whole flow back as it was after it. It reports whether that was done. */
export async function goBack(how: "revert" | "restore", version: number): Promise<boolean> {
  const outcome = await change((body) =>
    api.POST(`/millrace/archive/{version}/${how}`, { params: { path: { version: `${version}` } }, body }),
  );
  if (outcome?.changed.length === 0) tell("Nothing has changed, since the flow is like that already.", "archive");
  else if (outcome) tell(`${how === "revert" ? "Reverted edit" : "Restored version"} ${version}. Undo takes that back.`, "archive");
  if (outcome?.notStarted.length) warn("Not everything could start again", outcome.notStarted.map(reasonOf));
  return outcome !== undefined;
}
