import { edit } from "../../api/edits";
import { remove } from "../../api/steps";
import { tell } from "../../ui/notify";
import { chooseAt } from "../fields/Field";
import { nameOf, type Part } from "../model/parts";

/** Deletes a service or a context, and asks first if something uses it. */
export async function deletePart(button: Element, part: Part, consequence: string, then: () => void): Promise<void> {
  const run = async (): Promise<void> => {
    if (!(await edit([remove(part.kind, part.id)]))) return;
    tell(`Deleted ${nameOf(part)}. Undo brings it back.`);
    then();
  };
  const users = part.users?.length ?? 0;
  await (users > 0 ? chooseAt(button, `${nameOf(part)} is in use`, [{ label: "Delete it anyway", hint: consequence, value: run }]) : run());
}
