import { digest } from "../digest.ts";
import type { Notice, NoticeKind } from "../events.ts";
import type { Layer } from "./layer.ts";
import { mayHaveResources, presentPlan } from "./removal.ts";
import type { Wait, WaitCode } from "./wait.ts";
import type { Surroundings } from "./surroundings.ts";

const TROUBLES: Partial<Record<WaitCode, NoticeKind>> = {
  drifted: "drifted",
  "plan-failed": "failed",
  "needs-approval": "needs-approval",
  "needs-override": "needs-approval",
  "check-failed": "blocked",
  broken: "blocked",
  "no-state": "blocked",
  refused: "blocked",
  "upstream-unreadable": "blocked",
  "shared-state": "blocked",
  "state-in-doubt": "blocked",
  mocked: "blocked",
  cycle: "blocked",
  "contract-broken": "blocked",
  "value-refused": "blocked",
};

/** Adds a notice when the layer comes to rest in a trouble that people have not heard of, or gets out of one. */
export function announce(layer: Layer, { code, reason }: Wait, { fingerprint, now }: Surroundings): Layer {
  if (code === "in-sync") {
    const recovered = layer.announced !== undefined && !layer.announced.startsWith("needs-approval:");
    const calm = { ...layer, announced: undefined };
    return recovered ? withNotice(calm, "recovered", "It is in sync again.", layer.lastRun?.id) : calm;
  }
  const { removed } = layer;
  if (code === "removed" && removed) {
    const news = `removed:${removed.at}`;
    const isNews = mayHaveResources(layer) && !removed.setAside && !removed.dropped && layer.announced !== news;
    return isNews ? withNotice({ ...layer, announced: news }, "removed", reason, undefined) : layer;
  }
  const plan = presentPlan(layer);
  const kind = TROUBLES[code];
  if (!kind || (kind === "drifted" && (layer.snoozed?.until ?? 0) > now)) return layer;
  const aboutPlan = kind === "drifted" || kind === "needs-approval";
  const changes = layer.assessment?.drift?.digest ?? plan?.changesDigest;
  const trouble = `${kind}:${digest([code, removed ? plan?.runId : fingerprint, aboutPlan ? changes : undefined])}`;
  if (layer.announced === trouble) return layer;
  return withNotice({ ...layer, announced: trouble }, kind, reason, aboutPlan ? plan?.runId : layer.lastRun?.id);
}

export function withNotice(layer: Layer, kind: NoticeKind, reason: string, runId: string | undefined): Layer {
  const { repository, definition } = layer;
  const doomed = layer.removed?.destruction?.plan;
  const plan =
    kind === "drifted" || kind === "needs-approval" || kind === "applied" ? (doomed ?? layer.plan) : undefined;
  const notice: Notice = {
    id: digest([repository, definition.id, kind, runId, layer.codeHash, reason]),
    kind,
    repository,
    layer: definition.id,
    reason,
    commit: plan?.commit ?? layer.commit,
    runId,
    counts: plan?.counts,
    changes: plan?.changes ?? [],
    ...(plan && doomed && { destroys: true }),
  };
  return { ...layer, notices: [...layer.notices, notice] };
}
