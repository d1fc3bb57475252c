import { Button, Checkbox, Stack, TextInput } from "@mantine/core";
import { IconCheck } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import type { Right } from "../../../src/core/access/authorise.ts";
import type { ApiLayerDetail } from "../../../src/core/scheduling/api-schemas.ts";
import type { Hold } from "../../../src/core/scheduling/layer.ts";
import { api, inRepository } from "../api/request.ts";
import { CountTags } from "../parts/counts.tsx";
import { Confirm, Names, useDialog } from "../parts/dialog.tsx";
import { Notice } from "../parts/notice.tsx";
import { count, Time } from "../parts/text.tsx";

type Props = { layer: ApiLayerDetail; plan: NonNullable<ApiLayerDetail["plan"]> };

const HOLDS: Readonly<Record<Hold, string>> = {
  upstream: "an upstream that is not applied",
  window: "a closed window",
  pause: "a pause",
  policy: "a failed policy",
  requirements: "approvals that its pull request lacked",
  promotion: "the stage before it",
};

/** With these an approval is refused. With the others it is kept, and waits. */
const REFUSING: ReadonlySet<Hold> = new Set(["policy", "requirements"]);

const rightToOverride = (hold: Hold): Right => (hold === "policy" ? "override-policy" : "override");

/** Approve and Reject, for the plan that waits on a layer. Each request names what was shown, and is refused if that changed. */
export function Decide({ layer }: { layer: ApiLayerDetail }): ReactNode {
  const show = useDialog();
  const { plan, isApprovable, may, approvedBy, holds } = layer;
  if (!plan || !isApprovable || !may.includes("approve")) return null;
  const overridable = holds.filter((hold) => may.includes(rightToOverride(hold)));
  const mayApprove =
    (!layer.needsCreator || may.includes("create")) &&
    holds.every((hold) => !REFUSING.has(hold) || overridable.includes(hold));
  return (
    <>
      <Button variant="default" onClick={() => show(<Reject layer={layer} plan={plan} />)}>
        Reject
      </Button>
      {mayApprove && (approvedBy === undefined || overridable.length > 0) && (
        <Button
          leftSection={<IconCheck size={16} aria-hidden />}
          onClick={() => show(<Approve layer={layer} plan={plan} />)}
        >
          {approvedBy === undefined ? "Approve" : "Override"}
        </Button>
      )}
    </>
  );
}

function Approve({ layer: { repository, id, losses, holds, may, removed, seen, overrules }, plan }: Props): ReactNode {
  const [overridden, setOverridden] = useState<string[]>([]);
  const [reason, setReason] = useState("");
  const loses = plan.counts.delete + plan.counts.replace > 0;
  const act = async (): Promise<string> => {
    const override = overridden.length > 0 ? { holds: overridden, reason } : undefined;
    await api.post(inRepository(repository, "approvals"), { layer: id, plan: plan.id, seen, override });
    return `The plan of ${id} is approved.`;
  };
  return (
    <Confirm
      title={removed ? `Destroy ${id}` : `Apply the plan of ${id}`}
      verb={removed ? "Destroy" : "Approve and apply"}
      isDestructive={loses}
      name={loses ? id : undefined}
      isReady={
        holds.every((hold) => overridden.includes(hold) || !REFUSING.has(hold)) &&
        (overridden.length === 0 || reason.trim() !== "")
      }
      act={act}
    >
      <span>
        Planned <Time at={plan.madeAt} /> with {plan.engineVersion}.
      </span>
      <CountTags counts={plan.counts} />
      {losses && losses.total > 0 && (
        <>
          <b>This deletes or replaces {count(losses.total, "resource")}:</b>
          <Names names={losses.addresses} total={losses.total} />
        </>
      )}
      {overrules && (
        <Notice colour="amber">
          <span className="words">
            {overrules} <b>Your approval overrules that.</b>
          </span>
        </Notice>
      )}
      {holds.length > 0 && (
        <Notice colour="amber">
          <Checkbox.Group
            value={overridden}
            onChange={setOverridden}
            label="These hold the plan. In an emergency, override:"
          >
            <Stack gap={6} mt={6}>
              {holds.map((hold) => (
                <Checkbox key={hold} value={hold} label={HOLDS[hold]} disabled={!may.includes(rightToOverride(hold))} />
              ))}
            </Stack>
          </Checkbox.Group>
          {overridden.length > 0 && <Reason label="Why, for the audit log" value={reason} onChange={setReason} />}
        </Notice>
      )}
    </Confirm>
  );
}

function Reject({ layer: { repository, id }, plan }: Props): ReactNode {
  const [reason, setReason] = useState("");
  const act = async (): Promise<string> => {
    await api.post(inRepository(repository, "rejections"), {
      layer: id,
      plan: plan.id,
      reason: reason.trim() || undefined,
    });
    return `The plan of ${id} is rejected.`;
  };
  return (
    <Confirm title={`Reject the plan of ${id}`} verb="Reject" act={act}>
      It is not applied, and any later plan of the same code waits for approval.
      <Reason label="Why (optional)" value={reason} onChange={setReason} />
    </Confirm>
  );
}

export function Reason(props: { label: string; value: string; onChange(value: string): void }): ReactNode {
  return (
    <TextInput
      mt={6}
      label={props.label}
      maxLength={500}
      value={props.value}
      onChange={(event) => props.onChange(event.currentTarget.value)}
    />
  );
}
