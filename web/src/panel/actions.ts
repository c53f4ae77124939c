import { IconCheck, IconHash, IconPlug } from "@tabler/icons-react";
import { type Action, onNothing } from "../actions/action";
import { focusSoon } from "../canvas/focus";
import { setParams } from "../route";

/** Shows a view of the panel, about a part if one is given, and puts the focus there. */
export function openView(panel: "services" | "service" | "parameters", id?: string): void {
  setParams({ panel, "panel.id": id, "panel.filter": undefined, "panel.open": undefined });
  focusSoon(`#panel [data-view="${CSS.escape(id ?? panel)}"] [data-autofocus]`);
}

const applyButton = (): HTMLElement | null => document.querySelector("#panel [data-apply]");

export const pressApply = (): void => applyButton()?.click();

export const showServices: Action = { label: "Controller services", section: "open", icon: IconPlug, run: () => openView("services") };

export const showParameterContexts: Action = {
  label: "Parameter contexts",
  section: "general",
  icon: IconHash,
  run: () => openView("parameters"),
};

export const panelActions: Action[] = [
  { ...showServices, applies: (target) => onNothing(target) || !target.pointed },
  {
    label: "Parameters",
    section: "open",
    icon: IconHash,
    applies: onNothing,
    run: ({ scene }) => openView("parameters", scene.parameterContext?.id),
  },
  showParameterContexts,
  {
    label: "Apply",
    section: "general",
    icon: IconCheck,
    keys: "Mod+Enter",
    whileTyping: true,
    blocked: () => !applyButton() && "No form is open.",
    run: pressApply,
  },
];
