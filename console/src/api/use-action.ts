import { notifications } from "@mantine/notifications";
import { useMutation } from "@tanstack/react-query";
import { useRef } from "react";
import { queryClient } from "./queries.ts";

export interface Action {
  /** Does nothing while the action is under way. */
  mutate(onSuccess?: () => void): void;
  readonly isPending: boolean;
  readonly error: Error | null;
}

/** The one way to send an action. `act` returns what to tell the person. With `showsError`, the caller shows a refusal. */
export function useAction(act: () => Promise<string | undefined>, { showsError = false } = {}): Action {
  // `isPending` comes only with the next render, and a second press can come sooner.
  const isUnderWay = useRef(false);
  const { mutate, isPending, error } = useMutation({
    mutationFn: () => act().finally(() => (isUnderWay.current = false)),
    onSuccess: (message) => void (message && notifications.show({ message, color: "green", role: "status" })),
    onError: ({ message }) => void (showsError || notifications.show({ message, color: "red", autoClose: false })),
    onSettled: () => void queryClient.invalidateQueries(),
  });
  return {
    isPending,
    error,
    mutate(onSuccess) {
      if (isUnderWay.current) return;
      isUnderWay.current = true;
      mutate(undefined, { onSuccess });
    },
  };
}
