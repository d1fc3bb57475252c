/** The table has string keys `pk` and `sk`. Items that expire carry epoch seconds in `expiresAt`. */
export const TABLE = {
  partitionKey: "pk",
  sortKey: "sk",
  timeToLive: "expiresAt",
  /** Sparse and keys only: `lane` is a string, `dueAt` epoch milliseconds. */
  dueIndex: { name: "due", partitionKey: "lane", sortKey: "dueAt" },
  /** Only layers have `changedIn`. DynamoDB cannot change what an index holds; that takes a new index. */
  statusIndex: {
    name: "status",
    partitionKey: "pk",
    sortKey: "changedIn",
    attributes: [
      "status",
      "reasonCode",
      "reason",
      "activeRun",
      "lastRun",
      "readySince",
      "driftedSince",
      "snoozed",
      "state",
    ],
  },
} as const;

/** The folders of the control plane's bucket, and after how many days their objects expire. */
export const FOLDERS = {
  /** Packs of repository files for runners. Sync stores those still in use again, and a saved plan needs its own. */
  snapshots: 45,
  /** What a runner uploads: log, saved plan, report. */
  runs: 30,
  /** Plans as the judge read them. They outlast the run so that a long-lived pull request keeps its review. */
  plans: 365,
  /** Versions of changed files, to replay pull requests that edit one file. */
  blobs: 90,
  /** Each repository's present layers. */
  catalogues: undefined,
  /** Manifests by code hash. */
  code: undefined,
  outputs: undefined,
  /** What layers provide, and what people put in the store. */
  values: undefined,
  /** The last snapshot of each removed layer. */
  kept: undefined,
  /** State that an engine could not save. */
  rescued: undefined,
  /** Providers and engines. They stay until they are pruned. */
  mirror: undefined,
  /** Files on their way into the mirror from a person's machine. */
  uploads: 1,
} as const;
export type Folder = keyof typeof FOLDERS;

/** A profile's roles reach only this part of the state bucket. */
export function statePrefix(profile: string): string {
  return `${profile}/`;
}
