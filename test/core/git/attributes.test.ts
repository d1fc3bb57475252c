import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { attributesOf } from "../../../src/core/git/attributes.ts";
import { wildmatch } from "../../../src/core/git/wildmatch.ts";
import { repositoryWith } from "../../support/submodules.ts";

const of = (files: Record<string, string>) =>
  attributesOf(new Map(Object.entries(files).map(([path, text]) => [path, Buffer.from(text)])));

it("says of each file whether a real clone changes its bytes", () => {
  const attributes = {
    ".gitattributes": [
      "[attr]windows text eol=crlf",
      "* text=auto",
      "*.ps1 text eol=crlf",
      "*.bat windows",
      "raw.ps1 binary",
      "*.sh eol=lf",
      '"with space.txt" eol=crlf',
      "*.c ident",
      "*.enc filter=git-crypt",
      "docs/ eol=crlf",
      "/top.txt eol=crlf",
      "*.{md,rst} eol=crlf",
      "*.old crlf=input eol=crlf",
      "# *.txt eol=crlf",
    ].join("\r\n"),
    "unix/.gitattributes": "*.ps1 eol=lf\n*.bat !eol\n[attr]local eol=crlf\n*.txt local\n",
    "bom/.gitattributes": "\uFEFF*.txt eol=crlf\n*.md eol=crlf\n",
  };
  const names = ["a.ps1", "a.bat", "raw.ps1", "a.sh", "with space.txt", "a.c", "a.enc", "top.txt", "a.md", "a.old"];
  const paths = ["", "unix/", "docs/", "bom/"].flatMap((directory) => names.map((name) => directory + name));
  const text = "$Id$\nline\n";
  const repo = repositoryWith({ ...attributes, ...Object.fromEntries(paths.map((path) => [path, text])) });
  repo.git("clone", ".", "clone");
  const changed = paths.filter((path) => readFileSync(join(repo.directory, "clone", path), "utf8") !== text);
  expect(changed.length).toBeGreaterThan(10);
  expect(paths.filter((path) => of(attributes).conversions(path).length > 0)).toEqual(changed);
});

it("names an encoding, unless it is UTF-8", () => {
  const { conversions } = of({ ".gitattributes": "a working-tree-encoding=utf-16\nb working-tree-encoding=UTF-8" });
  expect([conversions("a"), conversions("b")]).toEqual([["working-tree-encoding=UTF-16"], []]);
});

it("finds filter=lfs wherever git does", () => {
  const piece = fc.constantFrom(
    "a",
    "b",
    ".",
    "*",
    "*",
    "?",
    "/",
    "**/",
    "[a-b]",
    "[!a]",
    "[[:alpha:]]",
    "\\a",
    "é",
    "[",
  );
  const pattern = fc.array(piece, { minLength: 1, maxLength: 4 }).map((pieces) => pieces.join(""));
  const line = fc.tuple(
    // Git takes `a**/b` for a pattern that starts after the `a`, which its manual does not promise.
    fc
      .oneof(
        pattern,
        pattern.map((start) => `${start}/**`),
      )
      .filter((text) => !/[^/*]\*\*/.test(text)),
    fc.constantFrom("filter=lfs", "filter=lfs", "-filter", "!filter", "large", "-large", "large filter=x"),
  );
  const file = fc.array(line, { maxLength: 4 }).map((lines) => lines.map((words) => words.join(" ")).join("\n"));
  const samples = fc.sample(fc.tuple(file, file), { seed: 1, numRuns: 300 });
  const files: Record<string, string> = { ".gitattributes": "[attr]large filter=lfs\n" };
  for (const [at, [outer, inner]] of samples.entries())
    Object.assign(files, { [`${at}/.gitattributes`]: outer, [`${at}/a/.gitattributes`]: inner });
  const names = ["a", "b", "ab", "a.b", ".a", "é", "["];
  const below = ["", "a/", "b/", "a/b/", "b/a/a/"].flatMap((directory) => names.map((name) => directory + name));
  const paths = samples.flatMap((_, at) => below.map((path) => `${at}/${path}`));

  const answers = repositoryWith(files).gitWithInput(paths.join("\0"), "check-attr", "-z", "--stdin", "filter");
  const byGit = [...answers.matchAll(/([^\0]+)\0filter\0lfs\0/g)].map(([, path]) => path);
  expect(byGit.length).toBeGreaterThan(500);
  expect(paths.filter(of(files).isLfs)).toEqual(byGit);
});

it("answers for a pattern that would take a regular expression for ever", () => {
  expect(wildmatch(`${"*a".repeat(200)}b`)("a".repeat(250))).toBe(false);
  expect(wildmatch(`${"**/a/".repeat(100)}b`)(`${"a/".repeat(150)}c`)).toBe(false);
  expect(wildmatch(`[${"[:alpha:]".repeat(200)}`)("a")).toBe(false);
});
