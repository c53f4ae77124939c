import type { ReactNode } from "react";
import { nodeTitle } from "../api/model";
import { useScene } from "../api/scene";
import { useRoute } from "../route";
import { FormOf } from "./form/Loaded";
import { PartForm } from "./parts/PartForm";
import { Several } from "./parts/Several";

export default function Selection(): ReactNode {
  const ids = useRoute((route) => route.select);
  const [id = ""] = ids;
  const title = useScene(({ nodes }) => nodes[id] && nodeTitle(nodes[id]));
  if (ids.length !== 1) return <Several ids={ids} />;
  return (
    <FormOf id={id} title={title ?? "Selection"}>
      <PartForm />
    </FormOf>
  );
}
