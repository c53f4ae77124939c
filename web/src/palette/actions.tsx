import { IconCommand, IconSearch } from "@tabler/icons-react";
import type { Action } from "../actions/action";
import { prompt } from "../ui/prompt";
import type { Mode } from "./entries";
import { Palette } from "./Palette";

/** Shows the palette, below an element if one is given, and then does what was chosen. The focus is back where it was by then. */
export async function ask(mode: Mode, below?: Element): Promise<void> {
  const run = await prompt<() => unknown>((done) => <Palette mode={mode} below={below} done={done} />);
  await run?.();
}

export const openPalette: Action = {
  label: "Command palette",
  section: "general",
  icon: IconCommand,
  keys: "Mod+K",
  whileTyping: true,
  run: () => ask("all"),
};

export const paletteActions: Action[] = [
  openPalette,
  { label: "Search the flow", section: "general", icon: IconSearch, keys: "/", run: () => ask("search") },
];
