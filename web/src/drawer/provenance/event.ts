import type { Schemas } from "../../api/client";

export type Event = Schemas["ProvenanceEvent"];

/** NiFi's types of event, in plain words. */
export const eventNames: Record<string, string> = {
  RECEIVE: "Received",
  CREATE: "Created",
  FETCH: "Fetched",
  ATTRIBUTES_MODIFIED: "Attributes changed",
  CONTENT_MODIFIED: "Content changed",
  ROUTE: "Routed",
  FORK: "Forked",
  JOIN: "Joined",
  CLONE: "Cloned",
  REPLAY: "Replayed",
  SEND: "Sent",
  DROP: "Dropped",
  EXPIRE: "Expired",
};

export function eventName({ eventType, error, componentType }: Event): string {
  if (eventType === "ROUTE" && error) return "Failed";
  return eventType === "ROUTE" && componentType === "Connection" ? "Retried" : (eventNames[eventType] ?? eventType);
}

/** What an event did, in a few words. It must have its attributes. */
export function outcomeOf(event: Event): string {
  const { eventType, filename, relationship, attributes, parentUuids } = event;
  const before = attributes?.find(({ name }) => name === "filename")?.previousValue;
  if (before === undefined || parentUuids.length > 0) return `${eventName(event)} · ${filename}`;
  if (before !== filename) return `${eventType === "ATTRIBUTES_MODIFIED" ? "Renamed to" : `${eventName(event)} ·`} ${filename}`;
  return relationship && relationship !== "success" && !event.error ? `${eventName(event)} · ${relationship}` : eventName(event);
}

/** The FlowFile that an event left behind. NiFi files a fork, clone or replay under the parent instead. */
export const ownerOf = (event: Event): string => event.childUuids[0] ?? event.flowFileUuid;

/** A queue's name in history has the paths of its ends, which is too long for a row. */
export const placeOf = ({ componentType, componentName }: Event): string => (componentType === "Connection" ? "In a queue" : componentName);

/** The parts of the canvas that an event happened in or passed. */
export const partsOf = (event: Event): string[] =>
  [event.componentId, event.groupId, event.sourceConnectionIdentifier, event.destinationConnectionIdentifier].filter(
    (id) => id !== undefined,
  );
