import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { STARTING_RULE } from "../../src/core/config/access.ts";
import { sha256 } from "../../src/core/digest.ts";
import { stateDoubt } from "../../src/core/scheduling/state-doubt.ts";
import { FULL_NAME } from "../../src/local/git-host/records.ts";
import { calls } from "../support/discovered.ts";
import type { GitRepository } from "../support/git-repository.ts";
import { hostedPorts, ROOT_MODULE } from "../support/hosted-ports.ts";
import { headOf, pin, repositoryWith } from "../support/submodules.ts";

const ITSELF = `../../${FULL_NAME}`;
const FILES = { "app/main.tf": ROOT_MODULE + calls("../vendor"), "plain/main.tf": ROOT_MODULE };

/** The stand-in host has one repository, which serves a submodule's commit once it has fetched that. */
async function setUp(files: Record<string, string>) {
  const hosted = await hostedPorts({ ...FILES, ...files }, { apply: "auto" }, { access: [STARTING_RULE] });
  const { table } = hosted.ports;
  const layers = () => table.layers.list({ repository: "infra", layer: "" });
  return {
    ...hosted,
    layers,
    branch: async () => (await table.branches.get("infra"))!,
    upload: (modules: GitRepository) => hosted.repo.git("fetch", modules.directory, "main"),
    broken: async () => (await layers()).flatMap(({ definition: { id, broken } }) => (broken ? [id] : [])),
  };
}

it("blocks only the layers of a submodule that cannot be fetched, and goes on without a new commit", async () => {
  const { repo, look, layers, branch, upload, broken } = await setUp({
    "tostada.yaml": "layers: [{ match: vendor/db }]",
  });
  const modules = repositoryWith({ "main.tf": "# one", "db/main.tf": ROOT_MODULE });
  pin(repo, "vendor", headOf(modules), ITSELF);
  upload(modules);
  await look();
  expect(await broken()).toEqual([]);
  pin(repo, "vendor", modules.commit("main", { "main.tf": "# two" }));
  await look();
  expect(await broken()).toEqual(["app", "vendor/db"]);
  expect((await layers()).filter(({ removed }) => removed)).toEqual([]);
  const { published } = await branch();
  await look();
  expect((await branch()).published).toEqual(published);

  upload(modules);
  await look();
  expect([await broken(), (await branch()).published?.commit]).toEqual([[], published?.commit]);
});

it("plans a layer again that a run found to read a missing submodule, once that has arrived", async () => {
  const { ports, repo, look, layers, upload } = await setUp({});
  const modules = repositoryWith({ "main.tf": "# one" });
  pin(repo, "vendor", headOf(modules), ITSELF);
  await look();
  const failure = { runId: "run", message: "It reads vendor.", fingerprint: "a", basis: "b" };
  await ports.table.layers.update({ repository: "infra", layer: "plain" }, (one) => ({
    ...one!,
    planFailure: { ...failure, blocks: true, isRefusal: true },
  }));
  const plain = async () => (await layers()).find(({ definition }) => definition.id === "plain")!;
  repo.commit("main", { "README.md": "Still missing" });
  await look();
  expect((await plain()).planFailure).toBeDefined();
  upload(modules);
  await look();
  expect((await plain()).planFailure).toBeUndefined();
});

it("plans a pull request once the commit that it pins has been pushed", async () => {
  const { repo, host, look, previews, upload } = await setUp({});
  const modules = repositoryWith({ "main.tf": "# one" });
  pin(repo, "vendor", headOf(modules), ITSELF);
  upload(modules);
  pin(repo, "vendor", modules.commit("main", { "main.tf": "# two" }), undefined, "bump");
  const number = await host.openPullRequest({ branch: "bump", title: "Bump" });
  expect(await look(number)).toEqual([]);
  expect(await previews(number)).toMatchObject([{ definition: { id: "app", broken: {} } }]);
  upload(modules);
  expect((await look(number)).map(({ target }) => target.layer)).toEqual(["app"]);
});

it("blocks only the layer whose LFS file is offered but arrives corrupt, until it is mended", async () => {
  const oid = sha256("good");
  const { repo, look, branch, broken } = await setUp({
    "vendor/main.tf": "",
    ".gitattributes": "*.bin filter=lfs",
    "app/data.bin": `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize 4\n`,
  });
  const folder = join(repo.directory, ".git/lfs/objects", oid.slice(0, 2), oid.slice(2, 4));
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, oid), "evil");
  await look();
  expect([await broken(), (await branch()).error]).toEqual([["app"], undefined]);
  writeFileSync(join(folder, oid), "good");
  await look();
  expect(await broken()).toEqual([]);
});

it("holds the plans that the upgrade from 0.2 changes, also when their submodule arrives late, and no others", async () => {
  const { ports, repo, look, layers, branch, upload } = await setUp({
    ".gitattributes": "*.ps1 eol=crlf",
    "windows/main.tf": ROOT_MODULE,
    "windows/boot.ps1": "a\n",
    "tostada.yaml": "layers: [{ match: vendor/db }]",
  });
  const modules = repositoryWith({ "main.tf": "# one", "db/main.tf": ROOT_MODULE });
  pin(repo, "vendor", headOf(modules), ITSELF);
  const held = async () => (await layers()).flatMap((layer) => (layer.changedByUpgrade ? [layer.definition.id] : []));
  await look();
  expect(await held()).toEqual([]);

  // As 0.2 leaves things: other hashes for these two layers, and no `unseen`.
  const { published, ...rest } = await branch();
  await ports.table.branches.put("infra", {
    ...rest,
    unfinished: true,
    published: { ...published!, unseen: undefined },
  });
  for (const layer of ["app", "windows"])
    await ports.table.layers.update({ repository: "infra", layer }, (one) => ({ ...one!, codeHash: "0".repeat(32) }));
  repo.commit("main", { "plain/more.tf": "" });
  await look();
  expect(await held()).toEqual(["app", "windows"]);
  upload(modules);
  await look();
  expect(await held()).toEqual(["app", "vendor/db", "windows"]);
  const plan = { hasChanges: true, stateAddress: "s3://state", stateIsEmpty: false };
  expect(stateDoubt((await layers())[0]!, plan)).toContain("upgrade");

  repo.commit("main", { "plain/boot.ps1": "a\n", "plain/more.tf": calls("../vendor") });
  await look();
  expect(await held()).not.toContain("plain");
});
