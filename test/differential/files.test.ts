import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { gitRepository } from "../support/git-repository.ts";
import { holding, sharedRepository } from "./both-ways.ts";

const LFS_FILTER = `[filter "lfs"]
  clean = git-lfs clean -- %f
  smudge = git-lfs smudge -- %f
  required = true
`;

function otherRepository(files: Record<string, string>) {
  const repository = gitRepository();
  onTestFinished(repository.remove);
  repository.commit("main", files);
  return repository.directory;
}

it("the engine gets the files of a clone", async () => {
  const { commit, git, path, scratch, backend, compareBothWays } = sharedRepository();
  // What `git lfs install` sets up.
  writeFileSync(join(scratch, "gitconfig"), LFS_FILTER);
  vi.stubEnv("GIT_CONFIG_GLOBAL", join(scratch, "gitconfig"));
  onTestFinished(() => void vi.unstubAllEnvs());
  git("config", "include.path", join(scratch, "gitconfig"));

  const shared = otherRepository({ "main.tf": holding('"from a submodule"') });
  git("-c", "protocol.file.allow=always", "submodule", "add", shared, "modules/shared");
  const people = otherRepository({ "main.tf": holding('join(" ", fileset("${path.root}/../people", "*"))') });
  const calling = (source: string) =>
    `module "it" {\n  source = "${source}"\n}\noutput "word" {\n  value = module.it.word\n}\n`;
  writeFileSync(join(scratch, "outside.txt"), "from outside");
  symlinkSync(join(scratch, "outside.txt"), join(path, "absolute-link"));
  symlinkSync("/no/such/file", join(path, "dead-link"));
  commit("main", {
    ".gitattributes": "*.ps1 text eol=crlf\n*.bin filter=lfs diff=lfs merge=lfs -text\n",
    "submodule/main.tf": backend("submodule") + calling("../modules/shared"),
    "attributes/main.tf": backend("attributes") + holding('"${file("boot.ps1")}${file("large.bin")}"'),
    "attributes/boot.ps1": "one\ntwo\n",
    "attributes/large.bin": "kept in LFS",
    "remote-module/main.tf": backend("remote-module") + calling(`git::file://${people}`),
    "people/one": "",
    "people/two": "",
    // So many that leaving out what no layer is seen to read would pay.
    ...Object.fromEntries(Array.from({ length: 5001 }, (_, at) => [`unrelated/${at}`, ""])),
  });
  expect(git("cat-file", "blob", "HEAD:attributes/large.bin")).toContain("git-lfs");

  const found = await compareBothWays([
    { path: "submodule", word: "from a submodule" },
    { path: "attributes", word: "one\r\ntwo\r\nkept in LFS" },
    { path: "remote-module", word: "one two" },
  ]);
  expect(found).toEqual({});
});
