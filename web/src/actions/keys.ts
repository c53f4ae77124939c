const isApple = (): boolean => /Mac|iPhone|iPad/.test(navigator.platform);

type Press = Pick<KeyboardEvent, "key" | "ctrlKey" | "metaKey" | "shiftKey" | "altKey">;

/** Keys that do what another does. */
const aliases: Record<string, string> = { "=": "+", Backspace: "Delete", Escape: "Esc" };

/** A key press as {@link Action.keys} spells it. Shift counts only where it does not change the character. */
export function spell({ key, ctrlKey, metaKey, shiftKey, altKey }: Press): string {
  const isSymbol = /^[^\p{L}]$/u.test(key);
  const name = aliases[key] ?? (key.length === 1 ? key.toUpperCase() : key);
  return [(ctrlKey || metaKey) && "Mod", altKey && "Alt", shiftKey && !isSymbol && "Shift", name].filter(Boolean).join("+");
}

/** Keys as this computer's keyboard names them. */
export const keysLabel = (keys: string): string => keys.replace("Mod", isApple() ? "Cmd" : "Ctrl");
