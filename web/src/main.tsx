import "@fontsource-variable/inter";
import "@fontsource-variable/jetbrains-mono";
import "@mantine/core/styles.layer.css";
import "@mantine/notifications/styles.layer.css";
import "@xyflow/react/dist/base.css";
import "./styles.css";
import { MantineProvider } from "@mantine/core";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { queries } from "./api/client";
import { App } from "./shell/App";
import { theme, variables } from "./theme";

const root = document.getElementById("root") as HTMLElement;

createRoot(root).render(
  <MantineProvider theme={theme} cssVariablesResolver={variables} defaultColorScheme="auto">
    <QueryClientProvider client={queries}>
      <App banner={root.dataset.banner} bannerColor={root.dataset.bannerColor} />
    </QueryClientProvider>
  </MantineProvider>,
);
