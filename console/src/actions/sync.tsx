import { Button } from "@mantine/core";
import { IconRefresh } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { api, inRepository } from "../api/request.ts";
import { useAction } from "../api/use-action.ts";
import { Confirm, Names } from "../parts/dialog.tsx";
import { count } from "../parts/text.tsx";

type Named = { readonly repository: string; readonly id: string; readonly seen?: string | undefined };

const AT_ONCE = 200;

export async function planAgain(layers: readonly Named[], pullRequest?: number): Promise<string> {
  let planned = 0;
  for (const repository of new Set(layers.map((layer) => layer.repository))) {
    const ids = layers.filter((layer) => layer.repository === repository).map(({ id }) => id);
    while (ids.length > 0) {
      const body = {
        layers: ids.splice(0, AT_ONCE),
        pullRequest,
        seen: layers.length === 1 ? layers[0]?.seen : undefined,
      };
      const answer = await api
        .post<{ layers: string[] }>(inRepository(repository, "plans"), body)
        .catch((error: Error) => {
          throw planned > 0 ? new Error(`${error.message} ${count(planned, "layer")} had been queued by then.`) : error;
        });
      planned += answer.layers.length;
    }
  }
  if (planned === 0) throw new Error("There is nothing to plan in what was selected.");
  return layers.length === 1
    ? `${layers[0]?.id} will be planned again.`
    : `${count(planned, "layer")} will be planned again.`;
}

export function SyncButton({ layer, pullRequest }: { layer: Named; pullRequest?: number | undefined }): ReactNode {
  const sync = useAction(() => planAgain([layer], pullRequest));
  return (
    <Button
      variant="default"
      leftSection={<IconRefresh size={16} aria-hidden />}
      loading={sync.isPending}
      onClick={() => sync.mutate()}
      title="For a layer in sync this is a drift check."
    >
      Plan again
    </Button>
  );
}

export function SyncMany({ layers, onDone }: { layers: readonly Named[]; onDone(): void }): ReactNode {
  const act = async (): Promise<string> => {
    const outcome = await planAgain(layers);
    onDone();
    return outcome;
  };
  return (
    <Confirm title={`Plan ${count(layers.length, "layer")} again`} verb="Plan" act={act}>
      Each is planned again; for a layer in sync that is a drift check. What a plan finds is applied only as the layer's
      own settings say.
      <Names names={layers.map(({ id }) => id)} />
    </Confirm>
  );
}

/** Has Tostada look at a repository now, as a webhook would. */
export function FetchButton({ repositories }: { repositories: readonly string[] }): ReactNode {
  const fetchAll = useAction(async () => {
    await Promise.all(repositories.map((name) => api.post(inRepository(name, "syncs"))));
    return "Tostada is looking for new commits and pull requests.";
  });
  return (
    <Button
      variant="default"
      leftSection={<IconRefresh size={16} aria-hidden />}
      loading={fetchAll.isPending}
      onClick={() => fetchAll.mutate()}
    >
      Fetch from git
    </Button>
  );
}
