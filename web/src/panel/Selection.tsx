import type { ReactNode } from "react";
import { plural } from "../format";
import { useRoute } from "../route";
import { PanelFrame } from "./PanelFrame";

export default function Selection(): ReactNode {
  const selected = useRoute((route) => route.select.length);
  return <PanelFrame title={`${plural(selected, "component")} selected`} />;
}
