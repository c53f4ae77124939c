import type { ReactNode } from "react";
import { useParam } from "../../route";
import { FormOf } from "../form/Loaded";
import { PartForm } from "../parts/PartForm";

export default function ServiceView(): ReactNode {
  return (
    <FormOf id={useParam("panel.id") ?? "none"} title="Controller service">
      <PartForm />
    </FormOf>
  );
}
