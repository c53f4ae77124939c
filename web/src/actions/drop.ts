import { answer, api } from "../api/client";
import { edit } from "../api/edits";
import { canReceive, type Node, nodeTitle, type Scene } from "../api/model";
import { currentScene } from "../api/scene";
import { plural } from "../format";
import { type Arrangement, arrangementSteps } from "../layout/arrangement";
import { insert, moveNodes } from "../layout/commands";
import { select } from "../route";
import { mainRelationship } from "./add";

/** Whether dragged nodes can be dropped on a part: any on a group, and one without connections on a connection. */
export function wouldTake(scene: Scene, id: string, nodes: Node[]): boolean {
  if (scene.nodes[id])
    return scene.nodes[id].kind === "PROCESS_GROUP" && nodes.every((node) => node.id !== id && !node.kind.endsWith("PORT"));
  const [node] = nodes;
  if (!node || nodes.length > 1 || !canReceive(node) || !(node.kind === "FUNNEL" || node.relationships)) return false;
  return id in scene.wires && !Object.values(scene.wires).some(({ from, to }) => from.node === node.id || to.node === node.id);
}

export const sceneOf = async (id: string): Promise<Scene> =>
  (await answer(api.GET("/millrace/canvas/{id}", { params: { path: { id } } }))) as Scene;

export const titleOf = (nodes: Node[]): string => (nodes.length === 1 ? nodeTitle(nodes[0] as Node) : plural(nodes.length, "component"));

export async function moveTo(group: string, nodes: Node[]): Promise<void> {
  const into = await sceneOf(group);
  if (await edit([moveNodes(nodes, into)], { label: `Move ${titleOf(nodes)} to ${into.path.at(-1)?.name}`, stopInvalid: true })) select([]);
}

export async function dropOn(id: string, nodes: Node[], moves: Arrangement): Promise<void> {
  const scene = currentScene();
  const [wire, node] = [scene.wires[id], scene.nodes[nodes[0]?.id ?? ""]];
  if (!wire || !node) return moveTo(id, nodes);
  const steps = insert(scene, wire, node, mainRelationship(node.relationships ?? []));
  await edit([...arrangementSteps(scene, moves), ...steps], { label: `Insert ${nodeTitle(node)}`, stopInvalid: true });
}
