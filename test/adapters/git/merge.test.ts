import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { gitRemote } from "../../../src/adapters/git/remote.ts";
import { type GitHost, startGitHost } from "../../../src/local/git-host/git-host.ts";
import { gitRepository, listing } from "../../support/git-repository.ts";

/** Content by path. It can start with a mode and a colon. */
type Files = Record<string, string>;

const repository = gitRepository();
let host: GitHost;
let made = 0;
beforeAll(async () => void (host = await startGitHost({ repository: repository.directory })));
afterAll(() => host.stop().then(repository.remove));

/** Makes a chain of commits, one for each set of files, and returns the last. */
function commits(parents: string[], ...chain: Files[]): string {
  const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const stream = chain.map((files, at) => {
    const from = at > 0 ? [] : parents.map((id, index) => `${index === 0 ? "from" : "merge"} ${id}\n`);
    const entries = Object.entries(files).map(([path, value]) => {
      const [, mode = "100644", content = ""] = /^(?:(\d{6}):)?(.*)$/s.exec(value)!;
      return `M ${mode} inline ${path}\n${data(content)}`;
    });
    const who = `committer Test <test@example.invalid> ${1_700_000_000 + ++made} +0000\n`;
    return `commit refs/heads/made\nmark :1\n${who}${data("change")}${from.join("")}deleteall\n${entries.join("")}\n`;
  });
  return repository.gitWithInput(`${stream.join("")}get-mark :1\n`, "fast-import", "--force", "--quiet");
}

/** Our merge's conflicts or, after checking them against `git merge`, its files. */
async function merge(ours: string, theirs: string): Promise<string[] | Files> {
  repository.git("update-ref", "refs/heads/theirs", theirs);
  const remote = gitRemote(host.url, host.token);
  try {
    const result = await remote.merge({ ref: "refs/heads/main", commit: ours }, "refs/heads/theirs");
    if ("conflicts" in result) return result.conflicts;
    repository.git("checkout", "--force", "--detach", ours);
    repository.git("merge", "--no-edit", theirs);
    expect(listing(result.merged)).toEqual(repository.listing("HEAD"));
    const read = async (path: string) => [path, Buffer.from(await result.merged.read(path)).toString()];
    return Object.fromEntries(await Promise.all([...result.merged.files.keys()].map(read)));
  } finally {
    await remote.close();
  }
}

function mergeFiles(base: Files, ours: Files, theirs: Files) {
  const root = commits([], base);
  return merge(commits([root], ours), commits([root], theirs));
}

const text = (first = "first", last = "last") => `${first}\nsecond line\nthird line\nfourth line\n${last}\n`;

describe("merging", () => {
  it.each<[string, Files, Files, Files, string[] | Files]>([
    ["different files", { a: "1" }, { a: "2" }, { a: "1", b: "3" }, { a: "2", b: "3" }],
    ["different lines", { a: text() }, { a: text("x") }, { a: text("first", "y") }, { a: text("x", "y") }],
    ["a mode and an edit", { a: "1" }, { a: "100755:1" }, { a: "2" }, { a: "2" }],
    ["a rename and an edit", { a: text() }, { b: text() }, { a: text("x") }, { b: text("x") }],
    ["the same rename twice", { a: text() }, { b: text() }, { b: text() }, { b: text() }],
    ["the same deletion twice", { a: text() }, { b: "new" }, { c: "other" }, { b: "new", c: "other" }],
    ["one line", { a: text() }, { a: text("x") }, { a: text("y") }, ["a"]],
    ["two additions", {}, { a: "1" }, { a: "2" }, ["a"]],
    ["an edit and a deletion", { a: "1" }, { a: "2" }, {}, ["a"]],
    ["a file and a directory", {}, { a: "1" }, { "a/b": "2" }, ["a"]],
    ["two targets of a link", { a: "120000:x" }, { a: "120000:y" }, { a: "120000:z" }, ["a"]],
    ["binary files", { a: `\0${text()}` }, { a: `\0${text("x")}` }, { a: `\0${text("first", "y")}` }, ["a"]],
    ["two renames of one file, which would make a layer twice", { a: text() }, { b: text() }, { c: text("x") }, ["a"]],
    ["a rename and a deletion", { a: text() }, { b: text("x") }, {}, ["a"]],
    ["a file added to a moved layer", { "a/x": text() }, { "b/x": text() }, { "a/x": text(), "a/y": "" }, ["a/y"]],
  ])("%s", async (_, base, ours, theirs, expected) => expect(await mergeFiles(base, ours, theirs)).toEqual(expected));

  it("refuses unrelated histories", async () => {
    expect(await merge(commits([], { a: "1" }), commits([], { b: "2" }))).toEqual(["."]);
  });

  it("finds a merge base far back", async () => {
    const root = commits([], { a: "0", b: "0" });
    const ours = commits([root], ...Array.from({ length: 70 }, (_, at) => ({ a: `${at}`, b: "0" })));
    const theirs = commits([root], ...Array.from({ length: 12 }, (_, at) => ({ a: "0", b: `${at}` })));
    expect(await merge(ours, theirs)).toEqual({ a: "69", b: "11" });
  });

  it("does not settle for an older common ancestor that a short cut shows first", async () => {
    const root = commits([], { a: "old" });
    const best = commits([root], { a: "new" });
    const longWay = commits([best], ...Array.from({ length: 20 }, () => ({ a: "new" })));
    const ours = commits([longWay, commits([root], { a: "old" })], { a: "new" });
    expect(await merge(ours, commits([best], { a: "old" }))).toEqual({ a: "old" });
  });

  it("merges branches that have merged each other", async () => {
    const root = commits([], { a: "0", b: "0" });
    const [left, right] = [commits([root], { a: "1", b: "0" }), commits([root], { a: "0", b: "1" })];
    const [ours, theirs] = [commits([left, right], { a: "2", b: "1" }), commits([right, left], { a: "1", b: "2" })];
    expect(await merge(ours, theirs)).toEqual({ a: "2", b: "2" });
  });

  it("does not choose between two ways in which one conflict was resolved", async () => {
    const root = commits([], { a: "0" });
    const [left, right] = [commits([root], { a: "1" }), commits([root], { a: "2" })];
    expect(await merge(commits([left, right], { a: "1" }), commits([right, left], { a: "2" }))).toEqual(["a"]);
  });

  it("makes what git makes of random edits", { timeout: 600_000 }, async () => {
    const lines = (name: string) => Array.from({ length: 8 }, (_, at) => `${name} line ${at}\n`).join("");
    const base = { "a/x": lines("x"), "a/y": lines("y"), "b/y": lines("y"), "b/c/z": lines("z"), w: lines("w") };
    const path = fc.constantFrom(...Object.keys(base), "a/n", "b/c/n", "d/x", "d", "a");
    const kind = fc.constantFrom("edit", "edit", "edit", "add", "delete", "move", "move", "mode");
    const edits = fc.array(fc.tuple(kind, path, path, fc.nat(7)), { minLength: 1, maxLength: 4 });

    function edited(side: string, steps: [string, string, string, number][]): Files {
      const files: Files = { ...base };
      const put = (to: string, content: string) => {
        for (const old of Object.keys(files))
          if (old.startsWith(`${to}/`) || to.startsWith(`${old}/`)) delete files[old];
        files[to] = content;
      };
      for (const [step, from, to, line] of steps) {
        if (step === "add") put(from, lines(`new ${line % 2}`));
        for (const [name, content] of Object.entries(files).filter(([old]) => `${old}/`.startsWith(`${from}/`))) {
          if (step === "delete" || step === "move") delete files[name];
          if (step === "move") put(to + name.slice(from.length), content);
          if (step === "edit") files[name] = content.replace(`line ${line}`, `${side} ${line}`);
          if (step === "mode") files[name] = content.replace(/^(100755:)?/, "100755:");
        }
      }
      return files;
    }

    let clean = 0;
    const property = fc.asyncProperty(edits, edits, async (ours, theirs) => {
      if (!Array.isArray(await mergeFiles(base, edited("ours", ours), edited("theirs", theirs)))) clean++;
    });
    await fc.assert(property, { seed: 7, numRuns: 40, endOnFailure: true });
    expect(clean).toBeGreaterThan(15);
  });
});
