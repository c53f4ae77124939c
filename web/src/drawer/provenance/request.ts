import type { Schemas } from "../../api/client";
import type { Params } from "../../route";
import { parseSearch } from "../parts/terms";
import type { Subject } from "../subject";

const PAGE = 200;
/** A search that follows FlowFiles cannot be paged. */
const FOLLOWED = 1000;

/** The names in a search that are no attributes. */
export const fields = new Map([
  ["filename", "Filename"],
  ["uuid", "FlowFileUUID"],
  ["component", "ComponentName"],
  ["relationship", "Relationship"],
  ["error", "Error"],
  ["uri", "TransitURI"],
  ["details", "Details"],
]);

/** The filters besides the search, each in the parameter "drawer.NAME". */
export const filters = ["type", "from", "to", "least", "most"] as const;

/** A value of the filter "type" that is no type of NiFi's. */
export const FAILED = "failed";

const subjectField = ({ kind }: Subject): string =>
  kind === "PROCESS_GROUP" ? "ProcessGroupID" : kind === "CONNECTION" ? "ConnectionID" : "ProcessorID";

/** A field's local time, which has no seconds. */
function instant(local: string | undefined, plusMillis = 0): string | undefined {
  const millis = Date.parse(local ?? "");
  return Number.isNaN(millis) ? undefined : new Date(millis + plusMillis).toISOString();
}

export function requestOf(params: Params, subject?: Subject): Schemas["ProvenanceRequestInput"] {
  const { terms, text } = parseSearch(params["drawer.find"] ?? "");
  const [type, from, to, least, most] = filters.map((name) => params[`drawer.${name}`] || undefined);
  const follow = Boolean(params["drawer.follow"]);
  return {
    text,
    searchTerms: {
      ...(type && (type === FAILED ? { Error: { value: "?*" } } : { EventType: { value: type } })),
      ...(subject && { [subjectField(subject)]: { value: subject.id } }),
      ...Object.fromEntries(terms.map(({ name, pattern, inverse }) => [fields.get(name) ?? name, { value: pattern, inverse }])),
    },
    startDate: instant(from),
    endDate: instant(to, 59_999),
    minimumFileSize: least,
    maximumFileSize: most,
    follow,
    maxResults: follow ? FOLLOWED : PAGE,
  };
}
