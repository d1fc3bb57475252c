import { spawnSync } from "node:child_process";
import { symlinkSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { expect, it } from "vitest";
import { scratchDirectory } from "../support/scratch-directory.ts";
import { blocksIn, PAGES } from "./pages.ts";

const WRONG =
  'import type { TostadaProps } from "tostada";\nexport const props: Partial<TostadaProps> = { profile: {} };';

it("has only TypeScript that compiles against the package's entry", () => {
  const directory = scratchDirectory();
  const examples = PAGES.flatMap((page) =>
    blocksIn(page, "ts", "typescript").map((text, at) => [`${basename(page.path)}-${at}.ts`, text] as const),
  );
  expect(examples.length).toBeGreaterThan(0);
  for (const [name, text] of [...examples, ["wrong.ts", WRONG]]) writeFileSync(join(directory, name), text);
  symlinkSync(resolve("node_modules"), join(directory, "node_modules"));
  const compilerOptions = { paths: { tostada: [resolve("lib/package.ts")] } };
  const config = { extends: resolve("tsconfig.json"), compilerOptions, include: ["*.ts"] };
  writeFileSync(join(directory, "tsconfig.json"), JSON.stringify(config));

  const { stdout } = spawnSync(resolve("node_modules/.bin/tsc"), ["--pretty", "false"], {
    cwd: directory,
    encoding: "utf8",
  });
  expect(stdout.trim().split("\n")).toEqual([expect.stringMatching(/^wrong\.ts.*'profile'/)]);
});
