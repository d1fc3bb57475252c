import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { ListObjectsV2Command, S3Client } from "@aws-sdk/client-s3";
import { parseDocument } from "yaml";
import { apiClient } from "../src/adapters/api-client.ts";
import { openBucket } from "../src/adapters/bucket.ts";
import type { Catalogue } from "../src/core/discovery/catalogue.ts";
import { managedStateKey } from "../src/core/runs/object-keys.ts";
import { LambdaFunction } from "../src/local/aws/functions.ts";
import { openRepository } from "../src/local/own-repository.ts";
import { startSession } from "../src/local/repository-session.ts";
import { resourcesOfType } from "../src/local/template.ts";
import type { LayerStanding } from "./differential-compare.ts";
import { Clone, git, type Root } from "./differential-plain.ts";
import type { CodeSet } from "./differential-set.ts";
import { catalogueOf } from "./differential-survey.ts";

export interface LayerOutcome extends LayerStanding {
  readonly reasonCode: string;
  /** Its managed state. */
  readonly state?: string;
  readonly stateKey: string;
}

export interface TostadaRun {
  readonly apply: boolean;
  readonly jobs: number;
  /** By key. They are put in the state bucket before the first sync. */
  readonly states?: ReadonlyMap<string, string>;
}

/** Runs local mode, as `tostada local --once` does, on these roots alone and with no data from before. */
export async function runTostada(
  set: CodeSet,
  roots: readonly Root[],
  run: TostadaRun,
): Promise<Map<string, LayerOutcome>> {
  if (roots.length === 0) return new Map();
  const repository = await openRepository(await withOnly(set, roots));
  const catalogue = await catalogueOf(repository.path);
  refuseOthers(catalogue, roots);
  const session = await startSession(repository, {
    dataDir: await mkdtemp(join(set.scratch, "data-")),
    apply: run.apply,
    serve: false,
    passCredentials: false,
    maxRuns: run.jobs,
    port: undefined,
    onActivity: (activity) =>
      activity.kind === "failure" && console.error(`Error in ${activity.source}: ${activity.message}`),
  });
  try {
    const { mode } = session;
    const [bucketName = ""] = resourcesOfType(mode.template, "AWS::Lambda::Function", LambdaFunction).flatMap(
      ({ properties }) => properties.Environment.Variables.STATE_BUCKET_NAME ?? [],
    );
    const client = new S3Client({ ...mode.aws, requestChecksumCalculation: "WHEN_REQUIRED" });
    const bucket = openBucket(bucketName, client);
    for (const [key, state] of run.states ?? []) await bucket.put(key, state);

    await session.settle();
    const outcomes = new Map<string, LayerOutcome>();
    for (const { id, status, reason, reasonCode } of await apiClient(mode.url, mode.apiToken).layers()) {
      const layer = catalogue.layers.find((one) => one.id === id);
      if (!layer) throw new Error(`The installation has a layer ${id} that discovery did not find.`);
      // A unit may select a workspace by itself, and that state's key then comes after the default one's.
      const Prefix = managedStateKey("local", repository.name, layer);
      const { Contents = [] } = await client.send(new ListObjectsV2Command({ Bucket: bucketName, Prefix }));
      const stateKey = Contents.findLast(({ Key }) => Key?.endsWith(".tfstate"))?.Key;
      const state = stateKey === undefined ? undefined : new TextDecoder().decode(await bucket.get(stateKey));
      outcomes.set(id, { status, reason, reasonCode, state, stateKey: stateKey ?? Prefix });
    }
    if (outcomes.size === 0) console.error((await session.problems()).join("\n"));
    return outcomes;
  } finally {
    await session.stop();
  }
}

/** A clone with one more commit, whose `tostada.yaml` names these roots and ignores all else. */
async function withOnly({ repository, scratch }: CodeSet, roots: readonly Root[]): Promise<string> {
  const { directory } = await Clone.of(repository, scratch);
  const file = join(directory, "tostada.yaml");
  const own = parseDocument(existsSync(file) ? readFileSync(file, "utf8") : "").toJS() ?? {};
  const named = roots.map(({ path }) => ({ match: path.replaceAll(/[*?[{\\]/g, "\\$&"), ignore: false }));
  writeFileSync(
    file,
    JSON.stringify({ ...own, layers: [...(own.layers ?? []), { match: "**", ignore: true }, ...named] }, null, 1),
  );
  await git(directory, "add", "--force", "tostada.yaml");
  await git(directory, "commit", "--message=Choose the layers");
  return directory;
}

function refuseOthers({ layers }: Catalogue, roots: readonly Root[]): void {
  const other = layers.find(({ path }) => !roots.some((root) => root.path === path));
  if (other) throw new Error(`Tostada would run ${other.id}, which was not chosen and may not be safe to run.`);
}
