import { create } from "zustand";
import { persist } from "zustand/middleware";

/** What this browser remembers. Mantine keeps the choice of light or dark. */
interface Preferences {
  singleKeys: boolean;
  panelWidth: number;
  drawerHeight: number;
  /** By group, the latest last. */
  viewports: Record<string, { x: number; y: number; zoom: number }>;
}

export const usePreferences = create<Preferences>()(
  persist((): Preferences => ({ singleKeys: true, panelWidth: 420, drawerHeight: 320, viewports: {} }), { name: "millrace" }),
);
