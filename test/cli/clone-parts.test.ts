import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { runCli } from "../../src/cli/program.ts";
import { calls, RESOURCE } from "../support/discovered.ts";
import { LFS, repositoryWith } from "../support/submodules.ts";

async function tostada(...args: string[]) {
  let stdout = "";
  const spy = vi.spyOn(process.stdout, "write").mockImplementation((text) => Boolean((stdout += String(text))));
  try {
    await runCli(["node", "tostada", ...args, "--json"]);
    return JSON.parse(stdout);
  } finally {
    process.exitCode = undefined;
    spy.mockRestore();
  }
}

function withSubmodule() {
  const modules = repositoryWith({ "one/main.tf": RESOURCE, "two/main.tf": RESOURCE });
  const repo = repositoryWith({
    ".gitattributes": `*.json ${LFS}`,
    "live/one/main.tf": calls("../vendor/one"),
    "live/two/main.tf": calls("../vendor/two"),
    "live/unit/terragrunt.hcl": 'dependencies {\n  paths = jsondecode(file("paths.json"))\n}\n',
    "live/unit/paths.json": '["../one"]',
  });
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", modules.directory, "live/vendor");
  repo.commit("main", {});
  return repo;
}
const byId = (layers: any[]) => Object.fromEntries(layers.map((layer) => [layer.id, layer]));

it("discover sees into a submodule, skips another work tree, and says what a clone still lacks", async () => {
  const repo = withSubmodule();
  repo.git("worktree", "add", "other");
  const { layers, problems } = await tostada("discover", repo.directory, "--inputs");
  expect([Object.keys(byId(layers)), problems]).toEqual([["live/one", "live/two", "live/unit"], []]);
  expect(byId(layers)["live/one"].inputs).toEqual(["live/one/main.tf", "live/vendor/one/main.tf"]);

  repo.git("submodule", "deinit", "--all", "--force");
  repo.commit("main", { "live/unit/paths.json": repo.git("show", "HEAD:live/unit/paths.json") + "\n" });
  const lacking = byId((await tostada("discover", repo.directory)).layers);
  expect(lacking["live/one"].broken.message).toContain("git submodule update --init");
  expect(lacking["live/unit"].broken.message).toContain("git lfs pull");
});

it("affected names the layers that a new pin or new attributes change, also from a folder", async () => {
  const repo = withSubmodule();
  repo.commit("change", { "live/vendor/one/more.tf": "# more" });
  repo.git("-C", "live/vendor", "add", "--all");
  repo.git("-C", "live/vendor", "commit", "-m", "More");
  repo.commit("change", {});
  const affected = (directory: string, base: string) =>
    tostada("affected", directory, "--base", base, "--head", "HEAD");
  expect((await affected(join(repo.directory, "live"), "main")).layers).toEqual([
    { id: "one", change: "changed", because: ["vendor/one/more.tf"] },
    { id: "unit", change: "upstream", because: ["one"] },
  ]);

  repo.commit("change", { ".gitattributes": `*.json ${LFS}\n**/two/*.tf eol=crlf` });
  expect((await affected(repo.directory, "HEAD~")).layers).toEqual([
    { id: "live/two", change: "changed", because: ["live/two/main.tf"] },
  ]);

  for (const gone of [".git/modules", "live/vendor/.git"]) rmSync(join(repo.directory, gone), { recursive: true });
  expect(JSON.stringify((await affected(repo.directory, "main")).problems)).toContain("git submodule update --init");
});
