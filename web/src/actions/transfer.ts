import { IconDownload, IconUpload } from "@tabler/icons-react";
import { answer, api, apiUrl, type Schemas, send } from "../api/client";
import { shortType } from "../api/model";
import { currentScene, loadScene } from "../api/scene";
import { take } from "../canvas/focus";
import { toFlow } from "../canvas/viewport";
import { distinctName, sketchNode } from "../layout/commands";
import type { Point } from "../layout/geometry";
import { announce, attempt, warn } from "../ui/notify";
import { choose } from "../ui/Popup";
import { type Action, onNothing, onOne } from "./action";

/** The server's limit. A larger file is refused before it is read. */
const MAX_DEFINITION = 64 << 20;

/** The JSON object that a text holds, if it does. */
export function objectIn(text: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" && value !== null ? (value as Record<string, unknown>) : undefined;
  } catch {
    return undefined;
  }
}

/** Asks whether arriving parts share the parameter contexts whose names are taken. The answer is a query for the server. */
export async function contextStrategy(contexts: unknown, at: Point): Promise<string | undefined> {
  const names = Object.keys(contexts ?? {});
  const existing = names.length > 0 ? (await answer(api.GET("/flow/parameter-contexts"))).parameterContexts : [];
  const taken = existing.map(({ component }) => component.name).filter((name) => names.includes(name));
  if (taken.length === 0) return "";
  return choose(at, `Parameters: ${taken.join(", ")}`, [
    { label: "Share the parameters", hint: "A change then applies to both.", value: "?parameterContextHandlingStrategy=KEEP_EXISTING" },
    { label: "Make separate parameters", hint: "They get a context of their own.", value: "?parameterContextHandlingStrategy=REPLACE" },
  ]);
}

async function missingTypes(id: string): Promise<string[]> {
  const [{ processors }, { controllerServices }] = await Promise.all([
    answer(api.GET("/process-groups/{id}/processors", { params: { path: { id }, query: { includeDescendantGroups: true } } })),
    answer(
      api.GET("/flow/process-groups/{id}/controller-services", {
        params: { path: { id }, query: { includeAncestorGroups: false, includeDescendantGroups: true } },
      }),
    ),
  ]);
  const missing = [...processors, ...controllerServices].filter(({ component }) => component.extensionMissing);
  return [...new Set(missing.map(({ component }) => shortType(component.type)))].sort();
}

/** Adds a flow definition as a group at a point of the window, and reports what was changed in it and what it lacks. */
export async function importFile(file: File, at: Point): Promise<void> {
  if (file.size > MAX_DEFINITION) throw new Error(`${file.name} is larger than 64 MB, the limit of a flow definition.`);
  const definition = objectIn(await file.text());
  const query = await contextStrategy(definition?.parameterContexts, at);
  if (query === undefined) return;
  const scene = currentScene();
  const { x, y } = sketchNode(scene, { kind: "PROCESS_GROUP" }, toFlow(at));
  const name = (definition?.flowContents as { name?: string } | undefined)?.name;
  const taken = Object.values(scene.nodes).map((node) => node.name);
  const body = new FormData();
  for (const [field, value] of Object.entries({
    groupName: name ? distinctName(name, taken) : "",
    positionX: `${x}`,
    positionY: `${y}`,
    file,
  })) {
    body.set(field, value);
  }
  const response = await send(new Request(apiUrl(`/process-groups/${scene.id}/process-groups/upload${query}`), { method: "POST", body }));
  const group: Schemas["ImportedEntity"] = await response.json();
  const [missing] = await Promise.all([missingTypes(group.id), loadScene()]);
  take([group.id]);
  const report = [
    ...(missing.length > 0 ? [`Millrace lacks ${missing.join(", ")}. They keep their settings, and cannot run.`] : []),
    ...(group.importNotes ?? []),
  ];
  if (report.length > 0) warn(`Imported ${group.component.name}`, report);
  else announce(`Imported ${group.component.name}`);
}

/** Saves what a path of the API answers, under the name that it gives. */
export function download(path: string): void {
  Object.assign(document.createElement("a"), { href: apiUrl(path), download: "" }).click();
}

export const transferActions: Action[] = [
  {
    label: "Upload a flow definition…",
    section: "clipboard",
    icon: IconUpload,
    applies: onNothing,
    run: ({ at }) => {
      const input = Object.assign(document.createElement("input"), { type: "file", accept: ".json" });
      input.onchange = () => attempt(() => input.files?.[0] && importFile(input.files[0], at));
      input.click();
    },
  },
  {
    label: "Download flow definition",
    section: "clipboard",
    icon: IconDownload,
    applies: (target) => onNothing(target) || onOne("PROCESS_GROUP")(target),
    run: ({ ids, scene }) => download(`/process-groups/${ids[0] ?? scene.id}/download?includeReferencedServices=true`),
  },
];
