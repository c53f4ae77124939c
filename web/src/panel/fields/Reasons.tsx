import { Button } from "@mantine/core";
import { IconAlertTriangleFilled } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { attempt } from "../../ui/notify";
import { useForm } from "../form/form";
import { isDisabled, nameOf, type Part, type Reason, withServices } from "../model/parts";
import { enable } from "../services/operate";
import classes from "./fields.module.css";

/** Offers to enable a service, if that and enabling those that it needs is all that it lacks. */
function EnableFix({ id }: { id: string }): ReactNode {
  const { saved } = useForm();
  const needed = withServices(saved, [id]);
  if (!needed.some(isDisabled) || needed.some(({ reasons }) => reasons.some(({ service }) => !service))) return null;
  return (
    <Button variant="default" size="compact-xs" h={24} maw="100%" onClick={() => attempt(() => enable(saved, id))}>
      Enable {nameOf(saved[id])}
    </Button>
  );
}

export function ReasonList({ reasons }: { reasons: Reason[] }): ReactNode {
  return reasons.map(({ text, service }) => (
    <div key={`${text} ${service}`} className={classes.reason}>
      <IconAlertTriangleFilled size={13} aria-hidden />
      <div>
        <p>{text}</p>
        {service && <EnableFix id={service} />}
      </div>
    </div>
  ));
}

/** The reasons why a part is invalid that belong to none of its fields. */
export function Reasons({ part, boxed }: { part: Part; boxed?: boolean }): ReactNode {
  const reasons = useForm()
    .findings(part)
    .reasons.filter(({ property, setting, relationship }) => !property && !setting && !relationship);
  return (
    reasons.length > 0 && (
      <div data-invalid className={boxed ? classes.boxed : undefined}>
        <ReasonList reasons={reasons} />
      </div>
    )
  );
}
