import { HIDDEN_LAYER } from "../core/access/hidden-layer.ts";
import type { ApiStaged, ApiStages } from "../core/promotion/api-schemas.ts";
import { labelOf, type Pin } from "../core/promotion/pin.ts";
import type { Line } from "./output.ts";
import { columns, spaced, titled } from "./table.ts";
import { shortCommit } from "./wording.ts";

type Stages = ApiStages["pipelines"][number]["stages"];

/** For each pipeline, its stacks by its stages, and below them why each layer that is at rest is not in sync. */
export function stageLines({ pipelines, layers }: ApiStages, only?: string): Line[] {
  const parts = pipelines.flatMap(({ stages }, at) => {
    const own = layers.filter(({ pipeline }) => pipeline === at);
    const shown = own.filter(({ stack }) => (only ?? stack) === stack);
    const waits = shown.filter(({ status }) => ["pending", "blocked", "failed"].includes(status));
    const empty = stages.filter(
      ({ match }) => !own.some(({ stage, hiddenStages }) => stage === match || hiddenStages?.includes(match)),
    );
    return [
      tableOf(stages, shown),
      columns(
        waits.map(({ layer, reason }) => [`${layer}:`, reason.split("\n\n")[0] ?? ""]),
        { wrap: true },
      ),
      empty.map(({ match }) => `No layer is in the stage ${match}, so it holds nothing.`),
    ];
  });
  return spaced(parts);
}

function tableOf(stages: Stages, layers: readonly ApiStaged[]): Line[] {
  const placed = new Map(layers.map((one) => [`${one.stage} ${one.stack}`, one]));
  const hidden = new Set(
    layers.flatMap(({ stack, hiddenStages = [] }) => hiddenStages.map((one) => `${one} ${stack}`)),
  );
  const rows = [...new Set(layers.map(({ stack }) => stack))].toSorted().flatMap((stack) => {
    const cells = stages.map(({ match }) =>
      hidden.has(`${match} ${stack}`) ? [HIDDEN_LAYER] : linesOf(placed.get(`${match} ${stack}`)),
    );
    const height = Math.max(...cells.map(({ length }) => length));
    return Array.from({ length: height }, (_, at) => [at === 0 ? stack : "", ...cells.map((cell) => cell[at] ?? "")]);
  });
  const heads = stages.map(({ match, soak, approval }) => {
    const terms = [soak && `soak ${soak}`, approval && "approval"].filter(Boolean);
    return terms.length > 0 ? `${match} (${terms.join(", ")})` : match;
  });
  return titled(["STACK", ...heads], rows, { wrap: true });
}

function linesOf(layer: ApiStaged | undefined): string[] {
  if (!layer) return ["-"];
  const { status, runs, pins } = layer;
  const shown = (pin: Pin | undefined): string => (pin ? (pin.version ?? "(not a literal)") : "none");
  const versions = pins.map((pin) => {
    const running = runs?.pins.find(({ name, source }) => name === pin.name && source === pin.source);
    return `${labelOf(pin)} ${shown(running) === shown(pin) ? "" : `${shown(running)} → `}${shown(pin)}`;
  });
  return [`${status}, ${runs ? `runs ${shortCommit(runs.commit)}` : "never applied"}`, ...versions];
}
