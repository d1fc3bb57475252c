import { type AnswerText, mapTexts, withoutHidden } from "../../core/access/answer-texts.ts";
import { type Actor, authorise, type Right } from "../../core/access/authorise.ts";
import { type NameHider, nameHider } from "../../core/access/hide-names.ts";
import { possiblePaths } from "../../core/scheduling/layer-row.ts";
import { inParallel } from "../in-parallel.ts";
import type { Ports } from "../ports.ts";
import { visibleIds } from "./visible.ts";

type HidePorts = Ports<"deployment" | "table">;

export interface Asker {
  readonly actor: Actor;
  /** Any of these on a layer lets them know its name. */
  readonly rights: readonly Right[];
  /** The repository that the request is about, if it is about one. */
  readonly repository?: string | undefined;
  /** Names that they gave themselves. Hiding those would tell them which exist. */
  readonly given?: readonly string[];
}

/** The repositories in which some layer could be hidden from them. */
export function partlyHidden({ deployment }: Ports<"deployment">, { actor, rights }: Asker): string[] {
  return deployment.repositories
    .map(({ name }) => name)
    .filter((repository) => !rights.some((right) => authorise(actor, right, { repository })));
}

/** An answer without the names of the layers that the asker may not view, and without the failures quoted from them. */
export async function hideLayers(ports: HidePorts, asker: Asker, answer: unknown): Promise<unknown> {
  const guarded = partlyHidden(ports, asker);
  const place = { repository: asker.repository };
  const texts: AnswerText[] = [];
  mapTexts(answer, place, (one) => (texts.push(one), one.text));

  const homesOf = (repository: string | undefined): string[] => guarded.filter((name) => (repository ?? name) === name);
  const isSpokenOf = (name: string): boolean =>
    texts.some(
      ({ text, kind, repository = name }) =>
        (repository === name && text !== "" && (kind !== "token" || /[/@]/.test(text))) ||
        text.includes(`${name}:`) ||
        text.includes(`layers/${name}/`),
    );
  const known = new Map(
    await inParallel(guarded.filter(isSpokenOf), async (name) => {
      const own = texts.filter(({ repository, kind }) => repository === name && (kind === "words" || kind === "log"));
      const pullRequests = new Set(own.flatMap(({ pullRequest }) => pullRequest ?? []));
      return [name, await layersIn(ports, asker, name, [...pullRequests])] as const;
    }),
  );

  const hiders = new Map<string | undefined, NameHider>();
  return mapTexts(answer, place, (text) => {
    const hider = hiders.get(text.repository) ?? nameHider(namesFrom(known, homesOf(text.repository), asker.given));
    hiders.set(text.repository, hider);
    return withoutHidden(text, hider);
  });
}

/** By id, whether it is hidden. A pull request can add layers that the branch does not have. */
async function layersIn(
  ports: HidePorts,
  { actor, rights }: Asker,
  repository: string,
  pullRequests: readonly number[],
): Promise<Map<string, boolean>> {
  const [rows, previews] = await Promise.all([
    ports.table.rows.list(repository),
    inParallel(pullRequests, (pullRequest) => ports.table.previews.list({ repository, pullRequest, layer: "" })),
  ]);
  const ids = rows.map(({ id }) => id);
  const visible = await visibleIds(ports, actor, repository, ids, rights);
  const layers = new Map(ids.map((id) => [id, !visible.has(id)]));
  for (const { definition: layer } of previews.flat())
    layers.set(layer.id, !rights.some((right) => authorise(actor, right, { repository, layer })));
  return layers;
}

/** Each way in which a text from one of `homes` can call a layer. A name that also fits a visible layer is shown. */
function namesFrom(
  known: ReadonlyMap<string, ReadonlyMap<string, boolean>>,
  homes: readonly string[],
  given: readonly string[] = [],
): Map<string, boolean> {
  const names = new Map<string, boolean>();
  for (const [repository, layers] of known) {
    const starts = [`${repository}:`, `layers/${repository}/`, ...(homes.includes(repository) ? [""] : [])];
    for (const [id, isHidden] of layers)
      for (const name of starts.flatMap((start) => possiblePaths(id).map((path) => start + path)))
        names.set(name, isHidden && (names.get(name) ?? true));
  }
  for (const name of given) if (names.has(name)) names.set(name, false);
  return names;
}
