import type { ReactNode } from "react";
import { type Kind, nodeTitle, nouns, wirePath } from "../../api/model";
import { useScene } from "../../api/scene";
import { plural } from "../../format";
import { Users } from "../fields/Users";
import classes from "../form/form.module.css";
import { PanelFrame } from "../PanelFrame";
import { Actions } from "./Actions";

export function Several({ ids }: { ids: string[] }): ReactNode {
  const scene = useScene((scene) => scene);
  const parts = ids.flatMap((id): { id: string; kind: Kind; name: string; groupId: string }[] => {
    const [node, wire, groupId] = [scene.nodes[id], scene.wires[id], scene.id];
    if (node) return [{ id, groupId, kind: node.kind, name: nodeTitle(node) }];
    return wire ? [{ id, groupId, kind: "CONNECTION", name: wirePath(scene, wire) }] : [];
  });
  const summary = Object.entries(nouns).flatMap(([kind, noun]) => {
    const n = parts.filter((part) => part.kind === kind).length;
    return n > 0 ? plural(n, noun.toLowerCase()) : [];
  });
  return (
    <PanelFrame title={`${plural(parts.length, "component")} selected`}>
      <div className={classes.form}>
        <div>
          {summary.join(", ")}
          {parts.length > 0 && <Users label="" users={parts} />}
        </div>
        <Actions />
      </div>
    </PanelFrame>
  );
}
