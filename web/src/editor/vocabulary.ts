import { answer, api, queries } from "../api/client";
import type { Form } from "../panel/form/form";
import type { Vocabulary } from "./completion";
import { draftSteps, parametersFor, sampleOwner } from "./context";
import { contentQuery, currentSample } from "./sample";

export const functionsQuery = {
  queryKey: ["types", "functions"],
  queryFn: () => answer(api.GET("/millrace/functions")),
  staleTime: Number.POSITIVE_INFINITY,
};

/** What a property of a component can refer to. Only one that is evaluated for each FlowFile sees the sample. */
export const vocabularyOf = (form: Form, componentId: string, perFile: boolean): Vocabulary => ({
  functions: () => queries.fetchQuery(functionsQuery),
  parameters: () => parametersFor(form, componentId),
  async attributes() {
    const sample = perFile && (await currentSample(sampleOwner(form, componentId)));
    if (!sample) return {};
    const { attributes, size } = await queries.fetchQuery(contentQuery(sample.input));
    return { ...attributes, fileSize: String(size) };
  },
  async fields() {
    const sample = perFile && (await currentSample(sampleOwner(form, componentId)));
    if (!sample) return [];
    const body = { recordPath: "/", componentId, steps: draftSteps(form), sample: sample.input };
    return (await answer(api.POST("/millrace/evaluate", { body }))).fields ?? [];
  },
});
