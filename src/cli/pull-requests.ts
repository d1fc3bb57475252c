import { describeProblem } from "../core/problem.ts";
import { describeCounts } from "../core/reports/counts.ts";
import type { ApiPullRequestDetail } from "../core/scheduling/api-schemas.ts";
import { connect, repositoryOf } from "./connection.ts";
import { print, tinted } from "./output.ts";
import type { RemoteFlags } from "./remote.ts";
import { facts, repositoryColumn, section, table } from "./table.ts";
import { badge, shortCommit } from "./wording.ts";

export async function showPullRequests(flags: RemoteFlags & { readonly state?: string }): Promise<void> {
  const { state = "open" } = flags;
  const pullRequests = await connect(flags).pullRequests({ repository: flags.repository, state });
  const lines = table(
    pullRequests,
    [
      repositoryColumn(pullRequests),
      ["NUMBER", ({ number }) => `#${number}`],
      state === "all" && ["STATE", (one) => one.state],
      ["CHECK", ({ outcome, verdict = outcome }) => verdict && badge((outcome ?? verdict).state)],
      ["AUTHOR", ({ author }) => author],
      ["TITLE", ({ title }) => title],
    ],
    { spare: ["AUTHOR"] },
  );
  print(
    flags,
    { pullRequests },
    pullRequests.length > 0 ? lines : `No pull request is ${state === "all" ? "known" : state}.`,
  );
}

type Row = ApiPullRequestDetail["layers"][number];

function stateOf({ state, outcome }: Row): Parameters<typeof badge>[0] {
  const shown = outcome?.afterMerge ?? state;
  return outcome?.state === "failure" && shown !== "blocked" ? "failed" : shown;
}

function reasonOf({ reason, counts, outcome }: Row, isMerged: boolean): string {
  const lead = isMerged && outcome?.afterMerge ? outcome.apply : counts && describeCounts(counts);
  return [lead, (outcome?.notes ?? [reason]).join("\n")].filter(Boolean).join(". ");
}

export async function showPullRequest(number: number, flags: RemoteFlags): Promise<void> {
  const api = connect(flags);
  const found = await api.pullRequest(await repositoryOf(api, flags), number);
  const { verdict, layers } = found;
  const lines = table(
    layers,
    [
      ["LAYER", ({ id }) => id],
      ["CHANGE", ({ change }) => change],
      ["STATE", (layer) => badge(stateOf(layer))],
      ["REASON", (layer) => reasonOf(layer, found.state === "merged")],
    ],
    { wrap: true, spare: ["CHANGE"] },
  );
  print(flags, found, [
    tinted("bold", `#${number} ${found.title ?? ""}`.trim()),
    ...facts({
      State: found.state,
      Author: found.author,
      Head: shortCommit(found.head),
      Check: found.state !== "merged" && verdict && `${verdict.state}: ${verdict.description}`,
      Outcome: found.state === "merged" && found.outcome?.description,
      "Not planned": found.unplanned,
      URL: found.url,
    }),
    ...section("Problems", found.problems.map(describeProblem)),
    "",
    ...(layers.length > 0 ? lines : found.unplanned ? [] : ["It affects no layer that you may view."]),
  ]);
}
