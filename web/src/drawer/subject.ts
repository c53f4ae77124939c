import { useShallow } from "zustand/shallow";
import { type Kind, nodeTitle, wirePath } from "../api/model";
import { useScene } from "../api/scene";
import { type Params, useRoute } from "../route";

/** What the drawer is about. */
export interface Subject {
  id: string;
  kind: Kind;
  title: string;
  /** The group that it is in. The open group has its own id here. */
  group: string;
}

/** The pinned part, else the one selected part, else the open group. A pin outlasts a change of group, so the URL holds all of it. */
export function useSubject(): Subject {
  const { select, params } = useRoute();
  return useScene(
    useShallow((scene): Subject => {
      if (params.pin)
        return { id: params.pin, kind: params["pin.kind"] as Kind, title: params["pin.title"] ?? "", group: params["pin.group"] ?? "" };
      const id = select.length === 1 ? (select[0] as string) : "";
      const [node, wire, group] = [scene.nodes[id], scene.wires[id], scene.id];
      if (node) return { id, kind: node.kind, title: nodeTitle(node), group };
      if (wire) return { id, kind: "CONNECTION", title: wirePath(scene, wire), group };
      return { id: group, kind: "PROCESS_GROUP", title: scene.path.at(-1)?.name ?? "", group };
    }),
  );
}

/** The parameters that pin the drawer to a subject. */
export const pinTo = (subject: Subject): Params => ({
  pin: subject.id,
  "pin.kind": subject.kind,
  "pin.title": subject.title,
  "pin.group": subject.group,
});
