import type { ReactNode } from "react";
import { useParam, useRoute } from "../route";
import { Pane } from "../shell/Pane";
import { View } from "../shell/View";
import { closePanel } from "./PanelFrame";
import { isPanelOpen } from "./state";
import { views } from "./views";

export function SidePanel(): ReactNode {
  const open = useRoute(isPanelOpen);
  const name = useParam("panel") ?? "selection";
  const Content = Object.hasOwn(views, name) ? views[name] : undefined;
  return (
    open &&
    Content && (
      <Pane id="panel" label="Side panel" size="panelWidth" onEscape={closePanel}>
        <View key={name}>
          <Content />
        </View>
      </Pane>
    )
  );
}
