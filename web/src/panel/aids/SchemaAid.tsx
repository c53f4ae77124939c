import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useRef, useState } from "react";
import { answer, api } from "../../api/client";
import { draftSteps, sampleOwner } from "../../editor/context";
import { Note, Remedy } from "../../editor/Note";
import { below, pasteSample } from "../../editor/PasteSample";
import { SampleButton } from "../../editor/SampleButton";
import { type Sample, useSample } from "../../editor/sample";
import { announce } from "../../ui/notify";
import { useForm } from "../form/form";
import classes from "./aids.module.css";
import type { PropertyAidProps } from "./PropertyAid";
import { schemaText } from "./schemaText";

/** Fills a property with the schema of the sample. */
export function SchemaAid({ componentId, property, values, onChange }: PropertyAidProps): ReactNode {
  const form = useForm();
  const owner = sampleOwner(form, componentId);
  const sample = useSample(owner);
  const latest = useRef({ onChange, value: "" });
  latest.current = { onChange, value: values[property] ?? "" };
  const [replaced, setReplaced] = useState<{ before: string; after: string }>();
  const inference = useMutation({
    mutationFn: async ({ input }: Sample) => {
      const body = { componentId, property, steps: draftSteps(form), sample: input };
      const { avro, error } = await answer(api.POST("/millrace/aids/schema", { body }));
      if (!avro) throw new Error(error);
      const after = schemaText(avro, property);
      setReplaced({ before: latest.current.value, after });
      latest.current.onChange(after);
      announce(`${property} has the schema of the sample.`);
    },
  });
  const infer = async (button: HTMLElement): Promise<void> => {
    const from = sample ?? (await pasteSample(owner, below(button)));
    if (from) inference.mutate(from);
  };
  return (
    <div aria-busy={inference.isPending}>
      <div className={classes.actions}>
        <Remedy onClick={infer}>{sample ? "Infer from the sample" : "Infer from a pasted sample…"}</Remedy>
        {replaced?.before && replaced.after === values[property] && <Remedy onClick={() => onChange(replaced.before)}>Put back</Remedy>}
        {sample && <SampleButton owner={owner} sample={sample} />}
      </div>
      <div role="alert">{inference.error && inference.variables === sample && <Note level="error">{inference.error.message}</Note>}</div>
    </div>
  );
}
