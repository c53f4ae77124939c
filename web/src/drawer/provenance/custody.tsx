import { CloseButton } from "@mantine/core";
import type { ReactNode } from "react";
import { create } from "zustand";
import { answer, api } from "../../api/client";
import { saveBlob } from "../../content/source";
import { announce, tell } from "../../ui/notify";
import { Tool } from "../parts/controls";
import classes from "./provenance.module.css";

const useExport = create<{ uuid?: string; command?: string }>(() => ({}));

export async function exportCustody(uuid: string): Promise<void> {
  const file = await answer(api.GET("/millrace/custody/{uuid}", { params: { path: { uuid } }, parseAs: "blob" }));
  const { fingerprint } = await answer(api.GET("/millrace/custody-key"));
  const name = `custody-${uuid}.json`;
  saveBlob(file, name);
  useExport.setState({ uuid, command: `millrace verify ${name} --key ${fingerprint}` });
  announce("Exported the chain of custody");
}

/** After an export, says how its receiver checks it. */
export function Verification({ uuid }: { uuid: string }): ReactNode {
  const { uuid: exported, command = "" } = useExport();
  const copy = async (): Promise<void> => {
    await navigator.clipboard.writeText(command);
    tell("Copied the command");
  };
  return (
    exported === uuid && (
      <section aria-label="Chain of custody" className={classes.custody}>
        <div>
          The signed chain of custody is saved. To verify it offline, and read its report:
          <code>{command}</code>
        </div>
        <Tool run={copy} blocked={!navigator.clipboard && "This browser lets only an HTTPS page copy. Select the command instead."}>
          Copy
        </Tool>
        <CloseButton size={24} c="var(--dim)" aria-label="Hide the command" onClick={() => useExport.setState({ uuid: undefined })} />
      </section>
    )
  );
}
