import type { FileChange } from "../../adapters/proposals/proposal.ts";
import { type Actor, authorise } from "../../core/access/authorise.ts";
import type { Repository } from "../../core/config/deployment.ts";
import type { Stage } from "../../core/config/promotion.ts";
import { messageOf } from "../../core/error-message.ts";
import type { ApiPromotion, ApiPromotionRequest } from "../../core/promotion/api-schemas.ts";
import { readText } from "../../core/promotion/find-pins.ts";
import { advanceOf, type Move, withMoves } from "../../core/promotion/moves.ts";
import { labelOf } from "../../core/promotion/pin.ts";
import { proposalFor } from "../../core/promotion/proposal-text.ts";
import { idIn, placeOf } from "../../core/promotion/stages.ts";
import type { Layer } from "../../core/scheduling/layer.ts";
import { knownRepository, permit } from "../people/permit.ts";
import type { Ports } from "../ports.ts";
import { Refusal } from "../refusal.ts";
import { trackedRef } from "../sync/context.ts";

export type PromotePorts = Ports<"deployment" | "table" | "signals" | "connect" | "propose" | "now">;

interface Step {
  readonly stage: Stage;
  readonly layer: Layer;
  readonly forerunner: Layer;
}

/** Opens the pull request that moves a stack's next stage to the module versions that the stage before has proven. */
export async function promoteStack(
  ports: PromotePorts,
  actor: Actor,
  name: string,
  { stack, to }: ApiPromotionRequest,
): Promise<ApiPromotion> {
  const repository = knownRepository(ports, name);
  // Read before the layers, which then show at least all that this commit brought.
  const branch = await ports.table.branches.get(name);
  const steps = (await stepsOf(ports, repository, stack))
    .filter(({ layer }) => (to ?? layer.definition.id) === layer.definition.id)
    .map((step) => ({ ...step, ...advanceOf(step.stage, step.layer, step.forerunner, ports.now()) }));
  const step = steps.find(({ moves }) => moves.length > 0);
  const concerned = step ? [step] : steps;

  // The pull request is planned with the rights of the host's token, so whoever asks must be able to plan it too.
  await permit(ports, {
    actor,
    rights: ["plan"],
    repository: name,
    layers: step ? await layersBeside(ports, step.layer) : steps.map(({ layer }) => layer.definition),
    what: `promote ${stack}${step ? ` to ${step.layer.definition.id}: ${step.moves.map(describe).join(", ")}` : ""}`,
  });
  if (steps.length === 0) throw new Refusal("not-found", whyNoStep(repository, stack, to));
  const hidden = concerned.find(
    ({ forerunner }) => !authorise(actor, "view", { repository: name, layer: forerunner.definition }),
  );
  if (hidden)
    throw new Refusal("forbidden", `${actor.name} lacks the right "view" on ${hidden.forerunner.definition.id}.`);

  const notes = concerned.flatMap((one) => one.notes);
  if (!step) return { outcome: steps.some(({ isHeld }) => isHeld) ? "held" : "nothing-to-do", moves: [], notes };

  const base = branch?.unfinished ? undefined : branch?.published?.commit;
  const wording = proposalFor({ ...step, by: actor.name });
  const { outcome, pullRequest } = await atHost(async () =>
    ports.propose(repository, { ...wording, ...(await editsAt(ports, repository, base, step.moves)) }),
  );
  if (outcome === "taken-over")
    notes.unshift(
      `The branch ${wording.branch} holds someone's own commit, so it was left alone. Delete it to start again.`,
    );
  return {
    outcome: outcome === "empty" ? "nothing-to-do" : outcome,
    layer: step.layer.definition.id,
    from: step.forerunner.definition.id,
    pullRequest,
    moves: step.moves.map(({ pin, to }) => ({
      file: pin.file,
      line: pin.line,
      module: labelOf(pin),
      from: pin.version ?? "",
      to,
    })),
    notes,
  };
}

const describe = ({ pin, to }: Move): string => `${labelOf(pin)} ${to}`;

/** Each of the stack's layers that has one before it, in the order of its pipeline. */
async function stepsOf({ table }: PromotePorts, { name, promotion }: Repository, stack: string): Promise<Step[]> {
  const ids = new Set(promotion.flatMap(({ stages }) => stages.map((stage) => idIn(stage, stack))));
  const found = await table.layers.getMany([...ids].map((layer) => ({ repository: name, layer })));
  const layers = new Map(found.filter(({ removed }) => !removed).map((layer) => [layer.definition.id, layer]));
  return [...ids].flatMap((id) => {
    const layer = layers.get(id);
    const place = layer && placeOf(promotion, layer.definition);
    const [forerunner] = place?.earlier.flatMap((one) => layers.get(one) ?? []) ?? [];
    return layer && forerunner && place?.stack === stack ? [{ stage: place.stage, layer, forerunner }] : [];
  });
}

/** A directory's workspaces share its files. */
async function layersBeside(
  { table }: PromotePorts,
  { repository, definition }: Layer,
): Promise<Layer["definition"][]> {
  const alike = await table.layers.list({ repository, layer: definition.path });
  return alike.filter((one) => !one.removed && one.definition.path === definition.path).map((one) => one.definition);
}

function whyNoStep({ name, promotion }: Repository, stack: string, to: string | undefined): string {
  if (promotion.length === 0) return `${name} has no stages. Declare \`promotion\` for it in deployment.yaml.`;
  const what = to === undefined ? `No stack "${stack}" is in two stages` : `${to} is not a later stage of "${stack}"`;
  return `${what}. \`tostada promote --status\` lists the stacks.`;
}

async function editsAt(
  { connect, signals }: PromotePorts,
  repository: Repository,
  base: string | undefined,
  moves: readonly Move[],
): Promise<{ base: string; changes: FileChange[] }> {
  const { ownFiles: git } = await connect(repository);
  try {
    const { commit, tree } = await git.fetch(trackedRef(repository));
    if (commit !== base) {
      await signals.send({ repository: repository.name });
      throw new Refusal("conflict", `The head of ${repository.branch} has not been read yet. Try again in a moment.`);
    }
    const changes: FileChange[] = [];
    for (const path of new Set(moves.map(({ pin }) => pin.file))) {
      const text = await readText(tree, path);
      if (text !== undefined) changes.push({ path, content: withMoves(path, text, moves) });
    }
    return { base, changes };
  } finally {
    await git.close();
  }
}

/** The adapters' errors hold no token, and tell the person what is missing. */
function atHost<T>(work: () => Promise<T>): Promise<T> {
  return work().catch((error: unknown) => {
    throw error instanceof Refusal ? error : new Refusal("conflict", messageOf(error));
  });
}
