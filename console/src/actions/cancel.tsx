import { Button } from "@mantine/core";
import { IconPlayerStop } from "@tabler/icons-react";
import type { ReactNode } from "react";
import type { Right } from "../../../src/core/access/authorise.ts";
import { api, inRepository } from "../api/request.ts";
import { Confirm, useDialog } from "../parts/dialog.tsx";

interface Props {
  readonly repository: string;
  readonly layer: string;
  readonly pullRequest?: number | undefined;
  /** Without it, what is queued. */
  readonly run: string | undefined;
  readonly phase: "plan" | "apply";
  readonly may: readonly Right[];
}

export function CancelButton({ repository, layer, pullRequest, run, phase, may }: Props): ReactNode {
  const show = useDialog();
  if (!may.includes(pullRequest === undefined ? "approve" : "plan")) return null;
  const act = async (): Promise<string> => {
    // An apply that begins while the dialog is open is not what the person meant to stop.
    const body = { layers: [layer], pullRequest, run, applies: run ? [run] : [] };
    const { layers } = await api.post<{ layers: string[] }>(inRepository(repository, "cancellations"), body);
    return layers.length > 0 ? `The work on ${layer} is being stopped.` : "It had already ended.";
  };
  const dialog = (
    <Confirm title={`Cancel the ${run ? phase : "queued work"} of ${layer}`} verb="Stop it" isDestructive act={act}>
      {run &&
        phase === "apply" &&
        "The engine is interrupted and saves its state, so the apply may be left half done. "}
      Nothing runs for it again until someone asks or its code changes.
    </Confirm>
  );
  return (
    <Button variant="default" leftSection={<IconPlayerStop size={16} aria-hidden />} onClick={() => show(dialog)}>
      Cancel
    </Button>
  );
}
