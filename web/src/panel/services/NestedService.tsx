import { type ReactNode, use } from "react";
import { shortType } from "../../api/model";
import { KindIcon } from "../../ui/icons";
import { openView } from "../actions";
import { Properties } from "../component/Properties";
import classes from "../fields/fields.module.css";
import { Reasons } from "../fields/Reasons";
import { Setting } from "../fields/Setting";
import { Users } from "../fields/Users";
import { Headings, useFilter } from "../form/filter";
import { useForm } from "../form/form";
import { nameOf, type Part } from "../model/parts";
import { Nesting, useNested } from "./nesting";
import { ServiceBadge } from "./ServiceState";

/** The fields of a service, inside those of a part that uses it. */
export function NestedService({ service, user }: { service: Part; user: Part }): ReactNode {
  const saved = useForm().saved[service.id];
  const [around, filtered] = [use(Nesting), useFilter() !== ""];
  if (!useNested(user, service.id).open) return null;
  return (
    <fieldset className={classes.nested} aria-label={nameOf(service)}>
      <div className={classes.nestedTitle}>
        <KindIcon kind={service.kind} size={14} />
        <b>{nameOf(service)}</b>
        <ServiceBadge service={saved} />
        {saved && (
          <button type="button" className={classes.link} onClick={() => openView("service", service.id)}>
            All settings
          </button>
        )}
      </div>
      {!filtered && saved && <Users users={saved.users ?? []} />}
      <Reasons part={service} />
      <Nesting value={[...around, user.id]}>
        <Headings value="">
          <Setting name="name" label="Service name" help={`Its type is ${shortType(service.type ?? "")}.`} part={service} />
          <Properties part={service} />
        </Headings>
      </Nesting>
    </fieldset>
  );
}
