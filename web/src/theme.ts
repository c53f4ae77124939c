import { type CSSVariablesResolver, createTheme, type MantineThemeComponents } from "@mantine/core";

const compact = ["Button", "Input", "InputWrapper", "TextInput", "Textarea", "NumberInput", "PasswordInput", "Select", "NativeSelect"]
  .concat(["MultiSelect", "Autocomplete", "Checkbox", "Radio", "SegmentedControl", "Pagination"])
  .map((name): [string, MantineThemeComponents[string]] => [name, { defaultProps: { size: "xs" } }]);

export const theme = createTheme({
  fontFamily: "'Inter Variable', system-ui, sans-serif",
  fontFamilyMonospace: "'JetBrains Mono Variable', ui-monospace, monospace",
  fontSizes: { xs: "13px", sm: "13px", md: "14px", lg: "16px", xl: "20px" },
  headings: { fontWeight: "600" },
  defaultRadius: 6,
  cursorType: "pointer",
  respectReducedMotion: true,
  primaryColor: "accent",
  primaryShade: { light: 7, dark: 6 },
  colors: {
    accent: ["#e8f3fa", "#d0e6f4", "#a3d0ec", "#7cc0ea", "#55a9dc", "#2f8cc4", "#1673a8", "#0b5c8a", "#094c73", "#073b59"],
    dark: ["#e4e8ec", "#c5ccd4", "#a3adb8", "#77828e", "#3d4650", "#313942", "#252c34", "#1b2127", "#151a1f", "#0f1317"],
  },
  components: {
    ...Object.fromEntries(compact),
    Portal: { defaultProps: { target: "#overlays" } }, // a landmark, so that no content is outside one
    ActionIcon: { defaultProps: { variant: "subtle", color: "gray", c: "var(--dim)" } },
    Tooltip: { defaultProps: { openDelay: 400, fz: 12, multiline: true, maw: 320, events: { hover: true, focus: true, touch: false } } },
    Menu: { defaultProps: { shadow: "md", withInitialFocusPlaceholder: false, transitionProps: { duration: 0 } } },
  },
});

/** Mantine's own greys and reds fall short of WCAG's contrast, so it takes those of styles.css. */
const readable = {
  "--mantine-color-text": "var(--text)",
  "--mantine-color-dimmed": "var(--dim)",
  "--mantine-color-placeholder": "var(--dim)",
  "--mantine-color-error": "var(--red)",
  "--mantine-color-anchor": "var(--accent)",
};

export const variables: CSSVariablesResolver = () => ({ variables: {}, light: readable, dark: readable });
