import { Button, Code, NativeSelect } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import type { ApiLayerDetail } from "../../../src/core/scheduling/api-schemas.ts";
import { api, inRepository } from "../api/request.ts";
import { Confirm, useDialog } from "../parts/dialog.tsx";
import { isMoving } from "../parts/status.tsx";
import { Sentences } from "../parts/text.tsx";
import { CancelButton } from "./cancel.tsx";
import { Decide } from "./decide.tsx";
import { SyncButton } from "./sync.tsx";

type Props = { layer: ApiLayerDetail };

/** Waits after which a layer is applied with nobody doing more. */
const WILL_RUN: ReadonlySet<string> = new Set(["paused", "window-closed"]);

export function LayerActions({ layer }: Props): ReactNode {
  const show = useDialog();
  const { repository, id, may, status, removed, lock, drift, isRunning, runId } = layer;
  const isLeft = removed && !isRunning;
  const offers = [
    [(status === "drifted" || drift.snoozed) && may.includes("approve"), "Snooze", <Snooze layer={layer} key="" />],
    [lock && may.includes("administer"), "Unlock", <Unlock layer={layer} key="" />],
    [isLeft && may.includes("administer"), "Forget", <Forget layer={layer} key="" />],
    [
      isLeft && removed.canBeDestroyed && may.includes("administer"),
      "Plan its destruction",
      <Destroy layer={layer} key="" />,
    ],
  ] as const;
  return (
    <>
      {offers.map(
        ([isOffered, label, dialog]) =>
          isOffered && (
            <Button key={label} variant="default" onClick={() => show(dialog)}>
              {label}
            </Button>
          ),
      )}
      {(isMoving(status) || WILL_RUN.has(layer.reasonCode)) && (
        <CancelButton
          repository={repository}
          layer={id}
          run={isRunning ? runId : undefined}
          phase={status === "applying" ? "apply" : "plan"}
          may={may}
        />
      )}
      {!removed && may.includes("plan") && <SyncButton layer={layer} />}
      <Decide layer={layer} />
    </>
  );
}

function Snooze({ layer: { repository, id, drift, seen } }: Props): ReactNode {
  const choices = [
    ...(drift.snoozed ? [{ value: "", label: "End the snooze" }] : []),
    { value: "1d", label: "A day" },
    { value: "7d", label: "A week" },
    { value: "30d", label: "30 days" },
  ];
  const [duration, setDuration] = useState(choices[0]?.value);
  const act = async (): Promise<string> => {
    await api.post(inRepository(repository, "snoozes"), { layers: [id], duration: duration || undefined, seen });
    return duration ? `The drift of ${id} is snoozed.` : "The snooze has ended.";
  };
  return (
    <Confirm title={`Snooze the drift of ${id}`} verb="Confirm" act={act}>
      Its drift is neither checked, told of nor fixed in that time. A merge that would undo it waits for approval.
      <NativeSelect
        label="For"
        data={choices}
        value={duration}
        onChange={(event) => setDuration(event.currentTarget.value)}
      />
    </Confirm>
  );
}

function Unlock({ layer: { repository, id, lock } }: Props): ReactNode {
  const act = (): Promise<string> =>
    api
      .post(inRepository(repository, "unlocks"), { layer: id, lock: lock?.id })
      .then(() => "The lock is being removed.");
  return (
    <Confirm title={`Remove the lock ${lock?.id}`} verb="Unlock" isDestructive name={id} act={act}>
      <Sentences text={lock?.description ?? ""} />
      <b>If its holder is still at work, two engines will write one state.</b>
    </Confirm>
  );
}

function Forget({ layer: { repository, id, stateAddress, seen } }: Props): ReactNode {
  const [, go] = useLocation();
  const act = async (): Promise<string> => {
    await api.post(inRepository(repository, "forgettings"), { layer: id, seen });
    go("/layers");
    return `${id} is forgotten.`;
  };
  return (
    <Confirm title={`Forget ${id}`} verb="Forget" isDestructive name={id} act={act}>
      Tostada drops the layer and the code that it kept, and can then no longer destroy it. Its resources and its state
      stay as they are.
      {stateAddress && (
        <Code block className="words">
          {stateAddress}
        </Code>
      )}
    </Confirm>
  );
}

function Destroy({ layer: { repository, id, seen } }: Props): ReactNode {
  const act = (): Promise<string> =>
    api
      .post(inRepository(repository, "destructions"), { layer: id, seen })
      .then(() => "Its destruction will be planned.");
  return (
    <Confirm title={`Plan the destruction of ${id}`} verb="Plan" act={act}>
      This makes a plan from the code that was last applied. Nothing is destroyed until someone approves that plan.
    </Confirm>
  );
}
