import { ActionIcon, Tooltip } from "@mantine/core";
import { IconList } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { shortType } from "../../api/model";
import { openView } from "../actions";
import { Help, headerButton } from "../component/header";
import { CommentsSection, Trouble } from "../component/ProcessorForm";
import { AnnotationSection, PropertiesSection } from "../component/PropertiesSection";
import { StatusSection } from "../component/Status";
import { Entry } from "../fields/Field";
import { Setting } from "../fields/Setting";
import { Users } from "../fields/Users";
import { FormFrame } from "../form/FormFrame";
import { useForm } from "../form/form";
import { Section } from "../form/Section";
import type { Part } from "../model/parts";
import { ServiceBadge, ServiceSwitch } from "./ServiceState";

/** Leads from one service or context to the list of them. */
export function ToList({ label, view }: { label: string; view: "services" | "parameters" }): ReactNode {
  return (
    <Tooltip label={label}>
      <ActionIcon aria-label={label} onClick={() => openView(view)}>
        <IconList size={18} stroke={1.75} />
      </ActionIcon>
    </Tooltip>
  );
}

export function ServiceForm(): ReactNode {
  const { owner, saved, dirty } = useForm();
  const service = saved[owner.id] as Part;
  const facts = (
    <>
      <ServiceBadge service={service} />
      <ServiceSwitch {...headerButton} service={service} parts={saved} dirty={dirty} />
    </>
  );
  const tools = (
    <>
      <ToList label="All services" view="services" />
      <Help />
    </>
  );
  return (
    <FormFrame what={shortType(owner.type ?? "")} facts={facts} tools={tools}>
      <Trouble text={owner.trouble} />
      <Entry label="used by">
        <Users users={owner.users ?? []} />
      </Entry>
      <PropertiesSection />
      <AnnotationSection part={owner} />
      <Section title="Settings">
        <Setting name="bulletinLevel" />
      </Section>
      <CommentsSection />
      <StatusSection />
    </FormFrame>
  );
}
