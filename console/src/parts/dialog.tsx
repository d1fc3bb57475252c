import { Button, Code, Group, Modal, Stack, TextInput } from "@mantine/core";
import { createContext, type ReactNode, use, useState } from "react";
import { useAction } from "../api/use-action.ts";
import { Notice } from "./notice.tsx";
import { count, Sentences } from "./text.tsx";

const Show = createContext<(dialog: ReactNode) => void>(() => undefined);

/** A dialog keeps what it was opened with, so a person confirms what they read even if the page behind it moves on. */
export const useDialog = (): ((dialog: ReactNode) => void) => use(Show);

export function Dialogs({ children }: { children: ReactNode }): ReactNode {
  const [open, setOpen] = useState<{ dialog: ReactNode; opener: Element | null }>();
  const show = (dialog: ReactNode): void => {
    setOpen(dialog ? { dialog, opener: document.activeElement } : undefined);
    if (!dialog) requestAnimationFrame(() => open?.opener instanceof HTMLElement && open.opener.focus());
  };
  return (
    <Show value={show}>
      {children}
      {open?.dialog}
    </Show>
  );
}

interface ConfirmProps {
  readonly title: string;
  /** The button's text. */
  readonly verb: string;
  readonly isDestructive?: boolean;
  /** What the person must type first. */
  readonly name?: string | undefined;
  readonly isReady?: boolean;
  /** Returns what to tell the person. */
  act(): Promise<string | undefined>;
  readonly children: ReactNode;
}

export function Confirm({ title, verb, isDestructive, name, isReady = true, act, children }: ConfirmProps): ReactNode {
  const show = useDialog();
  const [typed, setTyped] = useState("");
  const action = useAction(act, { showsError: true });
  const close = (): void => show(undefined);
  const mayAct = isReady && (name === undefined || typed.trim() === name.trim());
  return (
    <Modal
      opened
      onClose={close}
      title={title}
      size="lg"
      styles={{ title: { fontWeight: 650, overflowWrap: "anywhere" } }}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (mayAct) action.mutate(close);
        }}
      >
        <Stack gap="sm">
          {children}
          {name !== undefined && (
            <TextInput
              label={
                <span className="words">
                  Type <Code>{name}</Code> to confirm
                </span>
              }
              autoComplete="off"
              autoCapitalize="off"
              value={typed}
              onChange={(event) => setTyped(event.currentTarget.value)}
            />
          )}
          {action.error && (
            <Notice colour="red">
              <Sentences text={action.error.message} />
            </Notice>
          )}
          <Group justify="flex-end" gap="xs" mt="xs">
            <Button variant="default" onClick={close}>
              Back
            </Button>
            <Button
              type="submit"
              color={isDestructive ? "red.9" : undefined}
              disabled={!mayAct}
              loading={action.isPending}
            >
              {verb}
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}

/** Names what an action touches. */
export function Names({ names, total = names.length }: { names: readonly string[]; total?: number }): ReactNode {
  const shown = names.slice(0, 100);
  const rest = total > shown.length ? [`and ${count(total - shown.length, "other")}`] : [];
  return (
    <Code block mah={200} tabIndex={0}>
      {[...shown, ...rest].join("\n")}
    </Code>
  );
}
