import type { ApiRepositories } from "../core/api-schemas.ts";
import { describeProblem } from "../core/problem.ts";
import { plural } from "../core/reports/plural.ts";
import { Status } from "../core/scheduling/layer.ts";
import { connect } from "./connection.ts";
import { note, print, tinted } from "./output.ts";
import type { RemoteFlags } from "./remote.ts";
import { columns, repositoryColumn, section, table } from "./table.ts";
import { badge, describePauses, shortCommit } from "./wording.ts";

export interface LayersFlags extends RemoteFlags {
  readonly status?: string[];
  readonly environment?: string;
  readonly search?: string;
  readonly limit?: number;
}

type Repository = ApiRepositories["repositories"][number];

const MOST_SHOWN = 20;

/** A line that ends in a colon says nothing without the list that follows it. */
const firstSentences = (reason: string): string =>
  reason
    .replace(/:\s*\n\s*(?:- )?/, ": ")
    .replaceAll("\n- ", "; ")
    .split("\n")[0] ?? "";

const troublesOf = ({ problems, error }: Repository): string[] => [
  ...problems.map(describeProblem),
  ...(error ? [`The last sync failed: ${error}`] : []),
];

/** The repositories that the flags name, and their pauses. */
async function surroundings(flags: RemoteFlags) {
  const api = connect(flags);
  const [all, everyPause] = await Promise.all([api.repositories(), api.pauses()]);
  const isNamed = (name: string | undefined): boolean => name === undefined || (flags.repository ?? name) === name;
  const repositories = all.filter(({ name }) => isNamed(name));
  const troubles = repositories.flatMap((one) => troublesOf(one).map((line) => `${one.name}: ${line}`));
  return { repositories, troubles, pauses: everyPause.filter(({ repository }) => isNamed(repository)) };
}

export async function showLayers(match: string | undefined, flags: LayersFlags): Promise<void> {
  const filter = { match, status: flags.status?.join(","), environment: flags.environment, search: flags.search };
  const [layers, { repositories, troubles, pauses }] = await Promise.all([
    connect(flags).layers(flags.repository, filter, flags.limit),
    surroundings(flags),
  ]);
  note(...[...describePauses(pauses), ...troubles].map((line) => tinted("yellow", line)));
  const lines = table(
    layers,
    [
      repositories.length > 1 && ["REPOSITORY", ({ repository }) => repository],
      ["LAYER", ({ id }) => id],
      ["STATUS", ({ status }) => badge(status)],
      ["ENGINE", ({ engine, engineVersion }) => engineVersion ?? engine],
      ["REASON", ({ reason }) => reason],
    ],
    { spare: ["ENGINE"] },
  );
  const none = Object.values(filter).some(Boolean) ? "No layer matches." : "No layers are known yet.";
  print(flags, { layers }, layers.length > 0 ? lines : none);
}

export async function showStatus(flags: RemoteFlags & { readonly check?: boolean }): Promise<void> {
  const [layers, { repositories, troubles, pauses }] = await Promise.all([
    connect(flags).statuses(flags.repository),
    surroundings(flags),
  ]);
  const counts = Status.options.map(
    (status) => [status, layers.filter((one) => one.status === status).length] as const,
  );
  const order: readonly Status[] = ["failed", "blocked", "pending", "drifted", "removed"];
  const rank = (status: Status): number => (order.includes(status) ? order.indexOf(status) : order.length);
  const needsPerson = layers.filter((one) => one.needsPerson).toSorted((a, b) => rank(a.status) - rank(b.status));
  if (flags.check && needsPerson.length + troubles.length > 0) process.exitCode = 1;

  const shown = needsPerson.slice(0, MOST_SHOWN);
  const needs = table(shown, [
    repositoryColumn(layers),
    ["LAYER", ({ id }) => id],
    ["STATUS", ({ status }) => badge(status)],
    ["REASON", ({ reason }) => firstSentences(reason)],
  ]);
  const more =
    needsPerson.length > shown.length ? `${needsPerson.length - shown.length} more are in \`tostada layers\`. ` : "";
  const where = repositories.length === 1 ? repositories[0]?.name : `${repositories.length} repositories`;
  const digits = String(layers.length).length;
  print(flags, { total: layers.length, counts: Object.fromEntries(counts), needsPerson, repositories, pauses }, [
    tinted("bold", layers.length > 0 ? `${plural(layers.length, "layer")} in ${where}` : "No layers are known yet."),
    ...counts.flatMap(([status, count]) =>
      count > 0 ? [[`  ${String(count).padStart(digits)}  `, badge(status)]] : [],
    ),
    ...section("Pauses", describePauses(pauses)),
    ...section(
      "Problems",
      columns(
        troubles.map((line) => ["-", line]),
        { wrap: true },
      ),
    ),
    ...(shown.length > 0
      ? section(`${needsPerson.length} ${needsPerson.length === 1 ? "needs" : "need"} a person`, [
          ...needs,
          tinted("dim", `${more}\`tostada layer <id>\` says more.`),
        ])
      : layers.length > 0
        ? ["", "No layer needs a person."]
        : []),
  ]);
}

export async function showRepositories(flags: RemoteFlags): Promise<void> {
  const repositories = await connect(flags).repositories();
  const stateOf = (one: Repository): string => troublesOf(one).join("\n");
  const lines = table(
    repositories,
    [
      ["REPOSITORY", ({ name }) => name],
      ["COMMIT", ({ commit }) => shortCommit(commit) || "not read yet"],
      ["PROBLEMS", (one) => (stateOf(one) ? tinted("red", stateOf(one)) : "none")],
    ],
    { wrap: true },
  );
  print(flags, { repositories }, repositories.length > 0 ? lines : "There is no repository that you may view.");
}
