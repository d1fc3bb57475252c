import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { S3Client } from "@aws-sdk/client-s3";
import { z } from "zod";
import { type Bucket, openBucket } from "../adapters/bucket.ts";
import { openTable } from "../adapters/table/table.ts";
import { objectKeys, workDirectoryName } from "../core/runs/object-keys.ts";
import { rescuingRun } from "../core/scheduling/state-at-risk.ts";
import { LambdaFunction } from "./aws/functions.ts";
import type { LocalMode } from "./local-mode.ts";
import { resourcesOfType } from "./template.ts";

const Storage = z.object({ TABLE_NAME: z.string(), BUCKET_NAME: z.string(), STATE_BUCKET_NAME: z.string() });
/** An encrypted state has these in clear too. */
const Header = z.object({ serial: z.number(), lineage: z.string(), resources: z.array(z.unknown()).optional() });

/** What tasks left on disk when local mode was killed and there was no bucket to rescue a state to. */
export function unsavedStateFiles(dataDir: string): string[] {
  const directory = join(dataDir, "rescued");
  return existsSync(directory) ? readdirSync(directory).map((name) => join(directory, name)) : [];
}

/** Puts each rescued managed state in its place, and returns the layers whose state that changed. */
export async function restoreStates(mode: LocalMode, repository: string, dataDir: string): Promise<string[]> {
  const [names] = resourcesOfType(mode.template, "AWS::Lambda::Function", LambdaFunction).flatMap(
    ({ properties }) => Storage.safeParse(properties.Environment.Variables).data ?? [],
  );
  if (!names) throw new Error("No function in the template names the table and both buckets.");
  const dynamo = new DynamoDBClient(mode.aws);
  const s3 = new S3Client({ ...mode.aws, forcePathStyle: true, requestChecksumCalculation: "WHEN_REQUIRED" });
  const [control, states] = [openBucket(names.BUCKET_NAME, s3), openBucket(names.STATE_BUCKET_NAME, s3)];
  const managed = `s3://${names.STATE_BUCKET_NAME}/`;
  const restored: string[] = [];
  try {
    for (const layer of await openTable(names.TABLE_NAME, dynamo).layers.list({ repository, layer: "" })) {
      const runId = rescuingRun(layer);
      if (runId === undefined || layer.activeRun?.phase === "apply") continue;
      const { id } = layer.definition;
      const key = objectKeys.rescuedState(runId);
      // An older file is what some earlier apply left.
      const file = unsavedStateFiles(dataDir)
        .filter((one) => statSync(one).mtimeMs >= (layer.stoppedApply?.from ?? 0))
        .find((one) => basename(one).startsWith(workDirectoryName(repository, id)));
      let rescued = await control.get(key);
      if (!rescued && file !== undefined && headerOf(readFileSync(file))) {
        rescued = readFileSync(file);
        // Plans look for it there, to tell whether a backend of the layer's own has been given it.
        await control.put(key, rescued);
      }
      const address = layer.state?.address;
      if (!rescued || !address?.startsWith(managed)) continue;
      if (!(await restore(states, address.slice(managed.length), rescued))) continue;
      if (file !== undefined) rmSync(file);
      if (!layer.removed) restored.push(id);
    }
  } finally {
    dynamo.destroy();
    s3.destroy();
  }
  return restored;
}

/** Like `state push`, it replaces neither a later state nor another one. */
async function restore(states: Bucket, key: string, rescued: Uint8Array): Promise<boolean> {
  const stored = await states.get(key);
  const [next, present] = [headerOf(rescued), stored && headerOf(stored)];
  if (!next || (stored && Buffer.compare(stored, rescued) === 0)) return false;
  const isEmpty = !stored?.length || present?.resources?.length === 0;
  if (present?.lineage === next.lineage ? present.serial > next.serial : !isEmpty) return false;
  await states.put(key, rescued);
  // The engine that held it has ended, or it would not have left its state behind.
  await states.remove(`${key}.tflock`);
  return true;
}

function headerOf(state: Uint8Array): z.infer<typeof Header> | undefined {
  try {
    return Header.parse(JSON.parse(new TextDecoder().decode(state)));
  } catch {
    return undefined;
  }
}
