import { edit, reasonOf } from "../../api/edits";
import type { Step } from "../../api/steps";
import { update } from "../../api/steps";
import { warn } from "../../ui/notify";
import { isDisabled, nameOf, type Part, type Parts, withServices } from "../model/parts";
import { enabling } from "../model/steps";

const users = (id: string, state: string): Step => ({ method: "PUT", path: `/controller-services/${id}/references`, body: { id, state } });

/** Enables a service after those that it needs, and perhaps enables and starts all that refers to it. */
export async function enable(parts: Parts, id: string, withUsers = false): Promise<void> {
  const steps = [
    ...enabling(withServices(parts, [id]).filter(isDisabled)),
    ...(withUsers ? [users(id, "ENABLED"), users(id, "RUNNING")] : []),
  ];
  const outcome = await edit(steps, { label: `Enable ${nameOf(parts[id])}` });
  if (outcome?.notStarted.length) warn("Not everything could start", outcome.notStarted.map(reasonOf));
}

/** Disables a service, after it has stopped and disabled all that refers to it. */
export const disable = (service: Part): Promise<unknown> =>
  edit([users(service.id, "STOPPED"), users(service.id, "DISABLED"), update("CONTROLLER_SERVICE", service.id, { state: "DISABLED" })], {
    label: `Disable ${nameOf(service)}`,
  });
