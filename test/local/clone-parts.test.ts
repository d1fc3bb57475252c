import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { repositoryWith as ownClone, tostadaLocal } from "../support/local-command.ts";
import { headOf, LFS, pin, repositoryWith } from "../support/submodules.ts";

it("applies with the submodules and LFS files of the user's clone, and names the one that it lacks", async () => {
  const inner = repositoryWith({ ".gitattributes": `*.bin ${LFS}`, "word.bin": "deep" });
  const modules = repositoryWith({ "README.md": "" });
  modules.commit("main", { "main.tf": 'output "word" {\n  value = file("${path.module}/inner/word.bin")\n}\n' });
  pin(modules, "inner", headOf(inner), inner.directory);
  const { args, commit, git, scratch, ...repo } = ownClone({ "README.md": "" });
  const settings = ["-c", "protocol.file.allow=always", "-c", "filter.lfs.process=git-lfs filter-process"];
  git(...settings, "submodule", "add", "--depth=1", `file://${modules.directory}`, "vendor");
  git(...settings, "submodule", "update", "--init", "--recursive");
  commit("main", {
    "app/main.tf": `module "m" {\n  source = "../vendor"\n}\nresource "terraform_data" "it" {
      provisioner "local-exec" { command = "echo \${module.m.word} > ${scratch}/made" }\n}\n`,
    "other/main.tf": 'module "m" {\n  source = "../absent"\n}\n',
  });
  pin({ ...repo, commit, git }, "absent", "1".repeat(40), "git@host.invalid:acme/absent.git");
  for (const { directory } of [inner, modules]) rmSync(directory, { recursive: true });

  const { stdout } = await tostadaLocal(...args, "--once", "--apply", "--json").ended;
  expect(JSON.parse(stdout).layers).toMatchObject([
    { id: "app", status: "in-sync" },
    { id: "other", status: "blocked", reason: expect.stringContaining("git submodule update --init --recursive") },
  ]);
  expect(readFileSync(join(scratch, "made"), "utf8")).toBe("deep\n");
});
