import { Button, Group, Modal, Text } from "@mantine/core";
import { prompt } from "./prompt";

interface Loss<T> {
  title: string;
  text: string;
  lose: { label: string; value: T };
  instead?: { label: string; value: T };
}

/** The only modal dialog: it confirms a loss of data. */
export const confirmLoss = <T,>({ title, text, lose, instead }: Loss<T>): Promise<T | undefined> =>
  prompt<T>((done) => (
    <Modal opened centered title={title} onClose={() => done()} withCloseButton={false} returnFocus={false}>
      <Text size="sm">{text}</Text>
      <Group justify="flex-end" gap="xs" mt="lg">
        <Button variant="default" data-autofocus onClick={() => done()}>
          Cancel
        </Button>
        {instead && (
          <Button variant="default" onClick={() => done(instead.value)}>
            {instead.label}
          </Button>
        )}
        <Button color="red.9" onClick={() => done(lose.value)}>
          {lose.label}
        </Button>
      </Group>
    </Modal>
  ));
