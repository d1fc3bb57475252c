import { mkdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { loadDeployment } from "../../lib/load-deployment.ts";
import { readLayers } from "../../src/actions/sync/read-layers.ts";
import { givenSchema, givenValue } from "../../src/cli/config-input.ts";
import { MAX_YAML_BYTES } from "../../src/core/config/yaml-size.ts";
import { describeProblem } from "../../src/core/problem.ts";
import { runCommand } from "../support/command.ts";
import { config, footprintWorkspace } from "../support/footprints.ts";
import { gitRepository } from "../support/git-repository.ts";
import { aWorld } from "../support/layers.ts";
import { memoryPorts } from "../support/memory-ports.ts";
import { memoryTree } from "../support/memory-tree.ts";
import { scratchDirectory } from "../support/scratch-directory.ts";

/** Past what Node can read at once, so a reader that tries fails with another message. It takes no room on disk. */
const HUGE = Symbol("a file of 3 GiB");
type Content = string | typeof HUGE;

function write(file: string, content: Content): string {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content === HUGE ? "" : content);
  if (content === HUGE) truncateSync(file, 3 * 2 ** 30);
  return file;
}
const inGit = (content: Content) => (content === HUGE ? "#".repeat(MAX_YAML_BYTES + 1) : content);

/** Each reader gives all that the user would see: the result, or the refusal. */
type Read = (content: Content) => Promise<unknown>;

const file =
  (name: string, read: (path: string) => unknown, beside: Record<string, string> = {}): Read =>
  async (content) => {
    const root = scratchDirectory();
    for (const [path, text] of Object.entries(beside)) write(join(root, path), text);
    return JSON.stringify(await read(write(join(root, name), content))).replaceAll(root, "");
  };
const inDirectory = (command: string) => (path: string) => runCommand(command, dirname(path));

const FOOTPRINT = {
  "t/app/main.tf.j2": "{{ [size, zone] | json }}\n",
  "c/dev.yaml": config("app", "dev", "size: 1\nzone: a\n"),
};
const BARE = config("app", "dev");
const generated =
  (name: string, others: Record<string, string> = {}): Read =>
  async (content) => {
    const { root, run, read } = footprintWorkspace({ ...FOOTPRINT, ...others });
    write(join(root, name), content);
    return { ...(await run("generate")), files: content === HUGE || read("out") };
  };

const MODULE = 'terraform {\n  backend "s3" {}\n}\n';
const LAYERS = { "app/main.tf": MODULE, "db/main.tf": MODULE };
const committed: Read = async (content) => {
  const repo = gitRepository();
  onTestFinished(repo.remove);
  repo.commit("main", LAYERS);
  repo.commit("main", { "tostada.yaml": inGit(content) });
  const result = await runCommand("affected", repo.directory, "--base", "HEAD~", "--head", "HEAD");
  return { ...result, stdout: result.stdout.replace(/since \w+/, "") };
};
const synced: Read = async (content) => {
  const tree = memoryTree({ ...LAYERS, "tostada.yaml": inGit(content) });
  const { catalogue, layers } = await readLayers({ ...(await memoryPorts()), ...aWorld() } as never, tree);
  return [
    catalogue.problems.map(describeProblem),
    [...layers.values()].map((one) => [one.codeHash, one.definition.hooks]),
  ];
};
const UNIT = `locals { it = yamldecode(file("it.yaml")) }\ndependency "it" { config_path = "../\${local.it.zone}" }\n`;
const decoded = file("app/it.yaml", (path) => runCommand("discover", dirname(dirname(path))), {
  "app/terragrunt.hcl": UNIT,
  "app/main.tf": MODULE,
  "a/terragrunt.hcl": "",
  "a/main.tf": MODULE,
});

/** Each plain, and with an anchor and a merge key. */
const REPOSITORY = "name: infra, host: github, url: https://example.com/a/b";
const DEPLOYMENT = [
  `repositories:\n  - { ${REPOSITORY}, profile: all }\nprofiles:\n  all: {}\n`,
  `x-it: &it { profile: all }\nrepositories:\n  - { ${REPOSITORY}, <<: *it }\nprofiles:\n  all: {}\n`,
];
const HOOK = "    hooks:\n      beforePlan:\n        - |\n          echo one\n          echo two\n";
const RULES = [
  `layers:\n  - match: app\n    variables: { a: 1, b: 2 }\n${HOOK}`,
  `x-it: &it { b: 2 }\nlayers:\n  - match: app\n    variables: { <<: *it, a: 1 }\n${HOOK}`,
];
const VALUES = ["size: 2\nzone: a\n", "x-it: &it { size: 2, zone: b }\n<<: *it\nzone: a\n"];
const MANIFEST = [
  "defaults: { size: 2, zone: a }\nschema:\n  properties: { size: { type: integer } }\n",
  "x-it: &it { type: integer }\ndefaults: { <<: { size: 2 }, zone: a }\nschema:\n  properties: { size: *it }\n",
];
const SCHEMA = ["type: string\nminLength: 1\n", "x-it: &it { type: string }\n<<: *it\nminLength: 1\n"];
const EXTENDING = { "c/dev.yaml": `${BARE}extends: _base.yaml\n` };

/** Remarks name lines, which comments move. */
const imported =
  (...args: string[]) =>
  async (path: string) => {
    const flags = ["--dir", dirname(path), "--url", "https://github.com/a/b", "--dry-run"];
    const { code, stdout, stderr } = await runCommand("import", ...args, path, ...flags);
    return [code, stdout.includes("# Imported") ? (stdout + stderr).replaceAll(/yaml:\d+/g, "yaml") : stdout + stderr];
  };
const ATLANTIS = [
  "version: 3\nprojects:\n  - { dir: app, workspace: blue }\n",
  "version: 3\nprojects:\n  - { <<: &it { dir: app }, workspace: blue }\n",
];
const SERVER = [
  "repos:\n  - { id: /.*/, apply_requirements: [approved] }\n",
  "repos:\n  - { <<: &it { id: /.*/ }, apply_requirements: [approved] }\n",
];
const manifests = (metadata: string) =>
  [
    `kind: TerraformRepository\nmetadata: ${metadata}\nspec: { repository: { url: "https://github.com/a/b" } }\n`,
    "kind: TerraformLayer\nmetadata: { name: app }\nspec: { path: app, branch: main, repository: { name: infra } }\n",
  ]
    .map((text) => `apiVersion: config.terraform.padok.cloud/v1alpha1\n${text}`)
    .join("---\n");
const BURRITO = ["{ name: infra }", "{ <<: &it { name: infra } }"].map(manifests);

/** What reads it, the file's name, its two forms, and something that its result must show. */
const KINDS: [string, string, Read, string[], string][] = [
  ["the CDK app", "deployment.yaml", file("deployment.yaml", loadDeployment), DEPLOYMENT, "example.com/a/b"],
  ["validate", "deployment.yaml", file("deployment.yaml", inDirectory("validate")), DEPLOYMENT, "is valid"],
  [
    "cost",
    "deployment.yaml",
    file("deployment.yaml", (path) => runCommand("cost", path, "--layers", "9")),
    DEPLOYMENT,
    "Total",
  ],
  ["validate", "tostada.yaml", file("tostada.yaml", inDirectory("validate"), LAYERS), RULES, "is valid"],
  ["discover", "tostada.yaml", file("tostada.yaml", inDirectory("discover"), LAYERS), RULES, "app"],
  ["affected", "tostada.yaml", committed, RULES, "app"],
  ["sync", "tostada.yaml", synced, RULES, "echo two"],
  ["generate", "footprint.yaml", generated("t/app/footprint.yaml", { "c/dev.yaml": BARE }), MANIFEST, "[2,"],
  ["generate", "dev.yaml", generated("c/dev.yaml"), VALUES.map((text) => BARE + text), "[2,"],
  ["generate", "_shared.yaml", generated("c/_shared.yaml", { "c/dev.yaml": BARE }), VALUES, "[2,"],
  ["generate", "_base.yaml", generated("c/_base.yaml", EXTENDING), VALUES, "[2,"],
  ["config set", "schema.yaml", file("schema.yaml", givenSchema), SCHEMA, "minLength"],
  [
    "import",
    "atlantis.yaml",
    file("atlantis.yaml", imported("atlantis", "--no-server-config"), LAYERS),
    ATLANTIS,
    "blue",
  ],
  [
    "import",
    "repos.yaml",
    file("repos.yaml", imported("atlantis", "--server-config"), { ...LAYERS, "atlantis.yaml": ATLANTIS[0]! }),
    SERVER,
    "approv",
  ],
  [
    "import",
    "burrito.yaml",
    file("burrito.yaml", imported("burrito", "--no-server-config"), LAYERS),
    BURRITO,
    "match: app",
  ],
];

const windows = (text: string) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
const forms = ([plain = "", anchored = ""]: string[]) => ({
  "a BOM and CRLF": windows(plain),
  "comments and document markers": `--- # first\n# second\n${plain.replace("\n", " # third\n\n")}---\n`,
  "anchors, and all the rest": windows(`---\n# first\n${anchored}`),
});

/** Its innermost list is empty, which the library's own count of aliases misses. */
const BOMB = `x-0: &a0 []\nx-1: [${Array.from({ length: 30 }, (_, at) => `&a${at + 1} [*a${at}, *a${at}]`)}]\n`;
const FAULTS: [Content, string][] = [
  [BOMB, ":2: with \\*a\\d+, the aliases expand"],
  ["\nx-it: &it [*it]\n", ":2: the alias (\\*it )?is inside its own anchor"],
  [`\nx-it: ${"[".repeat(10_000)}\n`, ":2: the values nest more than 100 deep"],
  [HUGE, "(:1)?: (the file|it) is larger than"],
];

const outcome = (read: Read, content: Content) =>
  read(content).then(
    (result) => JSON.stringify(result),
    (error: Error) => error.message,
  );

describe.each(KINDS)("%s reads %s", (_, name, read, texts, shown) => {
  it("alike however it is written", async () => {
    const plain = await outcome(read, texts[0]!);
    expect(plain).toContain(shown);
    for (const [form, text] of Object.entries(forms(texts))) expect(await outcome(read, text), form).toBe(plain);
  });

  it("and refuses one without bounds, with its place and the cause", async () => {
    for (const [fault, cause] of FAULTS)
      expect(await outcome(read, fault === HUGE ? fault : fault + texts[0])).toMatch(new RegExp(name + cause));
  });
});

it("decodes Terragrunt's YAML alike however it is written, and takes one without bounds as unknown", async () => {
  const plain = await outcome(decoded, VALUES[0]!);
  expect(plain).not.toContain("known only in a run");
  const often = `x-all: [&one 1, ${"*one, ".repeat(200)}]\n${VALUES[0]}`;
  for (const text of [...Object.values(forms(VALUES)), often]) expect(await outcome(decoded, text)).toBe(plain);
  for (const [content] of FAULTS) {
    const bad = await outcome(decoded, content === HUGE ? HUGE : content + VALUES[0]);
    expect(bad).toMatch(/app\/terragrunt.hcl:2: this dependency's path is known only in a run/);
  }
});

it("reads JSON with a BOM and CRLF, and refuses a huge file", async () => {
  const value = file("value.json", async (path) =>
    JSON.parse(await givenValue(undefined, { file: path, type: "json" })),
  );
  expect(await outcome(value, windows('{\n"a": 1\n}\n'))).toBe(await outcome(value, '{"a":1}'));
  expect(await outcome(value, HUGE)).toContain("value.json: it is larger than");

  const { root, run } = footprintWorkspace(FOOTPRINT);
  await run("generate");
  const lock = join(root, "out/acme-app-dev/.footprint.lock");
  const written = readFileSync(lock, "utf8");
  const deep = written.replace(/"text:.*"/, "[".repeat(20_000) + "]".repeat(20_000));
  const checks: [Content, RegExp][] = [
    [windows(written), /"code":0/],
    [written.replace('"footprint"', "# why\n$&"), /lock:4: the lock is damaged: it is not JSON/],
    [deep, /lock:\d+: the lock is damaged/],
    [HUGE, /lock:1: the lock is larger than/],
  ];
  for (const [content, expected] of checks) {
    write(lock, content);
    expect(JSON.stringify(await run("generate", "--check"))).toMatch(expected);
  }
});
