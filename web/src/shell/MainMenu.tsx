import { ActionIcon, Menu } from "@mantine/core";
import { IconLogout, IconMenu2 } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { signOut } from "../api/access";
import { useUser } from "../api/client";
import { attempt } from "../ui/notify";

export function MainMenu(): ReactNode {
  const user = useUser((state) => state.user);
  return (
    <Menu position="bottom-end" width={260} withinPortal={false}>
      <Menu.Target>
        <ActionIcon size={32} aria-label="Main menu">
          <IconMenu2 size={20} stroke={1.75} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Label>Signed in as {user}</Menu.Label>
        <Menu.Item leftSection={<IconLogout size={16} />} onClick={() => attempt(signOut)}>
          Sign out
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
