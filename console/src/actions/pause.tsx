import { Button, Group, NativeSelect, TextInput } from "@mantine/core";
import { IconPlayerPause } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import type { Pause, PauseScope } from "../../../src/core/scheduling/pause.ts";
import { useGet } from "../api/queries.ts";
import { api } from "../api/request.ts";
import { Confirm, useDialog } from "../parts/dialog.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { Notice } from "../parts/notice.tsx";
import { Time } from "../parts/text.tsx";
import { useMay } from "../sign-in/use-may.ts";
import { Reason } from "./decide.tsx";

const scopeOf = ({ repository, match }: PauseScope): string =>
  (match ? `${match} in ` : "") + (repository ?? "all repositories");

export function PauseButton(): ReactNode {
  const show = useDialog();
  if (useMay().repositories("administer").length === 0) return null;
  return (
    <Button
      variant="default"
      leftSection={<IconPlayerPause size={16} aria-hidden />}
      onClick={() => show(<NewPause />)}
    >
      Pause applies
    </Button>
  );
}

function NewPause(): ReactNode {
  const may = useMay();
  const repositories = may.repositories("administer");
  const [repository, setRepository] = useState(
    repositories.length === 1 || !may.administersAll ? repositories[0] : undefined,
  );
  const [match, setMatch] = useState("");
  const [reason, setReason] = useState("");
  const scope = { repository, match: (repository && match.trim()) || undefined };
  const act = async (): Promise<string> => {
    await api.post("/pauses", { ...scope, reason });
    return `Applies are paused for ${scopeOf(scope)}.`;
  };
  return (
    <Confirm title="Pause applies" verb="Pause" isReady={reason.trim() !== ""} act={act}>
      No apply starts until someone resumes. Plans go on, and so does an apply that is under way.
      <NativeSelect
        label="Repository"
        data={[...(may.administersAll ? [{ value: "", label: "All repositories" }] : []), ...repositories]}
        value={repository ?? ""}
        onChange={(event) => setRepository(event.currentTarget.value || undefined)}
      />
      {repository && (
        <TextInput
          label="Layers"
          placeholder="All, or a glob such as prod/**"
          value={match}
          onChange={(event) => setMatch(event.currentTarget.value)}
        />
      )}
      <Reason label="Why" value={reason} onChange={setReason} />
    </Confirm>
  );
}

export function Pauses(): ReactNode {
  const show = useDialog();
  const may = useMay();
  const mayResume = ({ repository }: Pause): boolean =>
    repository === undefined ? may.administersAll : may.on("administer", { repository });
  const resume = ({ id, repository, match, by, reason }: Pause, hasOthers: boolean): ReactNode => (
    <Confirm
      title={`Resume applies for ${scopeOf({ repository, match })}`}
      verb="Resume"
      act={() => api.post("/resumptions", { repository, match, id }).then(() => "The pause has ended.")}
    >
      <span className="words">
        This ends the pause by <b>{by}</b>: {reason}
      </span>
      <span>Each plan that waits only for this pause is applied.{hasOthers && " The other pauses stay in force."}</span>
    </Confirm>
  );
  return (
    <Loaded from={useGet<{ pauses: Pause[] }>("/pauses")} rows={0}>
      {({ pauses }) =>
        pauses.map((pause) => (
          <Notice key={pause.id} colour="amber" icon={IconPlayerPause}>
            <Group justify="space-between" gap="xs">
              <span>
                <b>Applies are paused for {scopeOf(pause)}.</b> {pause.by}, <Time at={pause.at} />: {pause.reason}
              </span>
              {mayResume(pause) && (
                <Button size="compact-sm" variant="default" onClick={() => show(resume(pause, pauses.length > 1))}>
                  Resume
                </Button>
              )}
            </Group>
          </Notice>
        ))
      }
    </Loaded>
  );
}
