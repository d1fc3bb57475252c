import { createHash, randomBytes } from "node:crypto";
import { Readable } from "node:stream";
import { describe, expect, it, vi } from "vitest";
import { packsOf, snapshotPeriod, storeSnapshot } from "../../src/actions/sync/snapshot.ts";
import { commitOf } from "../../src/adapters/git/make-commit.ts";
import type { DiscoveredLayer } from "../../src/core/discovery/catalogue.ts";
import type { Tree } from "../../src/core/git/tree.ts";
import { FOLDERS } from "../../src/core/storage-layout.ts";
import { bucketInMemory, type Files, filesInPacks, treeWith } from "../support/snapshots.ts";

const DAY = 86_400_000;
const many = (count: number, bytes: number): Files =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`assets/${at % 50}/${at}`, randomBytes(bytes)]));

function snapshots() {
  const bucket = bucketInMemory();
  async function store(tree: Tree, more: { previous?: string; base?: string; now?: number; inputs?: string[] } = {}) {
    const before = bucket.bytes();
    const layers = [{ inputs: more.inputs ?? [] } as unknown as DiscoveredLayer];
    const source = { repository: { name: "infra" }, tree, layers, previous: undefined, now: 0, ...more };
    const key = await storeSnapshot(bucket, source);
    const packs = (await packsOf(bucket, key))!;
    const files = () => filesInPacks(packs.map((pack) => bucket.objects.get(pack)!));
    return { key, packs, files, stored: bucket.bytes() - before };
  }
  return { bucket, store };
}

describe("a snapshot", () => {
  it.each([
    ["binaries", 20, 200_000],
    ["many small files", 6000, 20],
  ])("stores only a pull request's line beside %s, and has them all", async (_, count, bytes) => {
    const { store } = snapshots();
    const assets = many(count, bytes);
    const base = await store(treeWith({ ...assets, "app/main.tf": "one" }));
    const pull = await store(treeWith({ ...assets, "app/main.tf": "two" }), { base: base.key });
    expect(pull.stored).toBeLessThan(3000);
    expect(pull.packs).toHaveLength(3);
    expect([pull.files().size, pull.files().get("app/main.tf")]).toEqual([count + 1, "two"]);
  });

  it("does not store a pull request's files again when its base moves", async () => {
    const { store } = snapshots();
    const large = randomBytes(500_000);
    const base = await store(treeWith({ a: "1" }));
    const pull = await store(treeWith({ a: "1", large }), { base: base.key });
    const moved = await store(treeWith({ a: "2" }), { previous: base.key });
    const again = await store(treeWith({ a: "2", large }), { base: moved.key, previous: pull.key });
    expect(again.stored).toBeLessThan(3000);
    expect([...again.files().keys()]).toEqual(["a", "large"]);
  });

  it("stays at a few packs over many commits, without storing the large files again", async () => {
    const { store } = snapshots();
    const files: Files = many(5, 200_000);
    let last = await store(treeWith(files));
    for (let commit = 0; commit < 60; commit++) {
      files[`layers/${commit}/main.tf`] = `# ${commit}`;
      last = await store(treeWith(files), { previous: last.key });
      expect(last.packs.length).toBeLessThanOrEqual(9);
      expect(last.stored).toBeLessThan(30_000);
      expect(last.files().size).toBe(6 + commit);
    }
  });

  it("leaves large files behind once they are deleted", async () => {
    const { store, bucket } = snapshots();
    const first = await store(treeWith({ a: "1", large: randomBytes(9 * 2 ** 20) }));
    const { packs, files } = await store(treeWith({ a: "1" }), { previous: first.key });
    expect(Math.max(...packs.map((pack) => bucket.objects.get(pack)!.length))).toBeLessThan(1000);
    expect([...files()]).toEqual([["a", "1"]]);
  });

  it("shares nothing with an earlier period, so it outlasts the plans that are saved from it", async () => {
    const { store } = snapshots();
    const days = Array.from({ length: 100 }, (_, day) => day).find((day) => snapshotPeriod(day * DAY) === 1)!;
    expect(days + FOLDERS.runs).toBeLessThan(FOLDERS.snapshots);
    const first = await store(treeWith({ a: "1" }));
    const second = await store(treeWith({ a: "1" }), { previous: first.key, now: days * DAY });
    expect(second.packs.filter((pack) => first.packs.includes(pack))).toEqual([]);
  });

  it("downloads an LFS object once", async () => {
    const { store } = snapshots();
    const open = vi.fn(async () => Readable.from([Buffer.from("content")]));
    const lfs = new Map([["big", { oid: createHash("sha256").update("content").digest("hex"), size: 7, open }]]);
    const first = await store({ ...treeWith({ big: "pointer" }), lfs });
    const second = await store({ ...treeWith({ big: "pointer", a: "1" }), lfs }, { previous: first.key });
    expect(open).toHaveBeenCalledOnce();
    expect(second.packs).toContain(first.packs.find((pack) => pack.endsWith(".lfs"))!);
  });

  it.each([
    ['run_cmd("--terragrunt-quiet", "git", "describe", "--tags")', true],
    ['program = [\n  "git",\n  "-C", path.module,\n  "log",\n]', true],
    ["count=$(git rev-list --count HEAD)", true],
    ['run_cmd("git", "rev-parse", "HEAD")', false],
    ['source = "git::https://example.com/m.git"\ntags = { tag = "log" }', false],
  ])("for %j has the history: %s", async (script, expected) => {
    const { store } = snapshots();
    const files = treeWith({ script });
    const git = commitOf(files);
    const contents = vi.fn(git.contents);
    const tree = { ...files, git: { ...git, contents } };
    await store(tree, { inputs: ["script"] });
    // The script is stored before any layer uses it.
    await store(tree, { inputs: ["script"], previous: (await store(tree)).key });
    expect(contents.mock.calls.flat()).toEqual([expected, false, expected]);
  });

  it("of 0.2.0 that holds a part of the repository is given only to a caller that names its layer", async () => {
    const { bucket } = snapshots();
    await bucket.putJson("parts", { packs: ["a.tgz", null, "c.tgz"], byLayer: { app: [2] } });
    expect([await packsOf(bucket, "parts", "app"), await packsOf(bucket, "parts")]).toEqual([["c.tgz"], undefined]);
  });
});
