import { type MantineColorScheme, useMantineColorScheme } from "@mantine/core";
import { type Icon, IconDeviceDesktop, IconMoon, IconSun } from "@tabler/icons-react";
import type { Action } from "../actions/action";

export const themes: { value: MantineColorScheme; label: string; icon: Icon }[] = [
  { value: "auto", label: "System", icon: IconDeviceDesktop },
  { value: "light", label: "Light", icon: IconSun },
  { value: "dark", label: "Dark", icon: IconMoon },
];

/** These are not among all actions, since only a component can reach Mantine's choice. */
export function useThemeActions(): Action[] {
  const { setColorScheme } = useMantineColorScheme();
  return themes.map(({ value, label, icon }) => ({ label: `${label} theme`, section: "general", icon, run: () => setColorScheme(value) }));
}
