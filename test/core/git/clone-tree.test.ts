import { expect, it } from "vitest";
import { digest, sha256 } from "../../../src/core/digest.ts";
import { discover } from "../../../src/core/discovery/discover.ts";
import { manifestOf } from "../../../src/core/discovery/manifest.ts";
import { CLONE_LIMITS, type CloneSources, cloneTree } from "../../../src/core/git/clone-tree.ts";
import { withinLfsLimits } from "../../../src/core/git/lfs-budget.ts";
import type { Tree } from "../../../src/core/git/tree.ts";
import { memoryTree } from "../../support/memory-tree.ts";

const URL = "https://host.example/acme/infra.git";
const BACKEND = 'terraform {\n  backend "s3" {}\n}\n';
const gitlinks = (...paths: string[]) => ({
  ".gitmodules": paths.map((path) => `[submodule "${path}"]\npath = ${path}\nurl = ../${path}\n`).join(""),
  ...Object.fromEntries(paths.map((path) => [path, { kind: "submodule" as const, content: "" }])),
});
const pointer = (name: string, size: number) =>
  `version https://git-lfs.github.com/spec/v1\noid sha256:${sha256(name)}\nsize ${size}\n`;
const serving = (submodule: Tree): CloneSources => ({
  submodule: async () => submodule,
  lfs: async (_, pointers) => new Map(pointers.map((one) => [one.oid, { ...one, open: () => Promise.reject() }])),
});

const FILES = {
  ...gitlinks("vendor"),
  "app/main.tf": `${BACKEND}module "m" {\n  source = "../vendor"\n}\n`,
  "windows/main.tf": BACKEND,
  "windows/boot.ps1": "a\n",
  "windows/data.bin": pointer("data", 4),
  "plain/main.tf": BACKEND,
};

async function hashesOf(tree: Tree) {
  const { layers } = await discover(tree);
  return Object.fromEntries(layers.map((layer) => [layer.id, digest(manifestOf(layer, tree))]));
}
const cloned = async (files: object, module = "# one") =>
  hashesOf(await cloneTree(memoryTree({ ...FILES, ...files }), URL, serving(memoryTree({ "main.tf": module }))));

it.each([
  ["a file in a submodule", {}, "# two", ["app"]],
  ["line ends", { ".gitattributes": "*.ps1 eol=crlf" }, undefined, ["windows"]],
  ["a macro", { ".gitattributes": "[attr]stamped ident\nwindows/** stamped" }, undefined, ["windows"]],
  ["an encoding", { ".gitattributes": "*.ps1 working-tree-encoding=UTF-16" }, undefined, ["windows"]],
  ["LFS", { ".gitattributes": "*.bin filter=lfs" }, undefined, ["windows"]],
  ["attributes that change no byte", { ".gitattributes": "* text=auto eol=lf\n*.ps1 filter=lfs" }, undefined, []],
])("a change of %s changes the code hashes of the layers that read it", async (_, files, module, ids) => {
  const [before, after] = [await cloned({}), await cloned(files, module)];
  expect(Object.keys(before).filter((id) => before[id] !== after[id])).toEqual(ids);
});

it("leaves the code hash of a layer with no submodule and no conversion as it is without them", async () => {
  const attributes = { ".gitattributes": "*.ps1 eol=crlf\n* text=auto" };
  expect((await cloned(attributes)).plain).toBe((await hashesOf(memoryTree(FILES))).plain);
});

it("stops at the limits of depth, count and size, and has all that is within them", async () => {
  const endless = memoryTree(gitlinks("a", "b"));
  const deep = await cloneTree(endless, URL, serving(endless), { ...CLONE_LIMITS, depth: 2 });
  expect([deep.submodules?.size, deep.missing?.get("a/b/a")]).toEqual([6, expect.stringContaining("of 2 levels")]);
  const many = await cloneTree(endless, URL, serving(endless));
  expect([many.submodules?.size, many.mayHeal]).toEqual([CLONE_LIMITS.submodules, false]);

  const tree = memoryTree({
    ".gitattributes": "* filter=lfs",
    small: pointer("a", 1),
    huge: pointer("b", 2 ** 30 + 1),
  });
  expect([...(await cloneTree(tree, URL, serving(tree))).missing!]).toEqual([
    ["huge", expect.stringContaining("limit of 1 GiB")],
  ]);
});

it("keeps the LFS files that layers read, however many others there are", async () => {
  const videos = Array.from({ length: 300 }, (_, at) => [`videos/${at}`, pointer(`${at}`, at)]);
  const inputs = Object.fromEntries([..."abc"].map((name) => [name, pointer(name, 2 ** 30)]));
  const files = memoryTree({ ".gitattributes": "* filter=lfs", ...inputs, ...Object.fromEntries(videos) });
  const { lfs, missing } = withinLfsLimits(await cloneTree(files, URL, serving(files)), [{ inputs: [..."abc"] }]);
  expect([lfs?.size, lfs?.has("a"), lfs?.has("b"), lfs?.has("videos/199")]).toEqual([202, true, true, true]);
  expect(missing?.get("c")).toContain("for all layers together");
  expect(missing?.get("videos/200")).toContain("`watch`");
});
