import { expect, it } from "vitest";
import { discover } from "../../../src/core/discovery/discover.ts";
import type { Setup } from "../../../src/core/discovery/setup.ts";
import { adviceOn } from "../../../src/core/init/advice.ts";
import { needsOf } from "../../../src/core/init/needs.ts";
import { affectedBy, backend, discovered, RESOURCE } from "../../support/discovered.ts";
import { memoryTree } from "../../support/memory-tree.ts";

const EMPTY_BACKEND = `terraform {\n  backend "s3" {}\n}\n${RESOURCE}`;
const rules = (...lines: string[]) => ({ "tostada.yaml": `layers:\n${lines.map((line) => `  - ${line}\n`).join("")}` });
const root = (path: string, code = "") => ({
  [`${path}/main.tf`]: EMPTY_BACKEND + code,
  [`${path}/env/dev.backend`]: `bucket = "state"\nkey = "dev/${path}"`,
  [`${path}/env/prod.backend`]: `bucket = "state"\nkey = "prod/${path}"`,
});
const BY_FILE = "{ match: '*', variants: [dev, prod], backendFiles: [$path/env/$variant.backend] }";

it("makes a layer of each variant, with no workspace, and watches only its own backend file", async () => {
  const files = { ...root("app"), ...rules(BY_FILE, "{ match: app@prod, variables: { at: $variant/$workspace } }") };
  const { ids, layer, problems } = await discovered(files);
  expect([ids, problems]).toEqual([["app@dev", "app@prod"], []]);
  expect(layer("app@prod")).not.toHaveProperty("workspace");
  expect(layer("app@prod")).toMatchObject({
    variant: "prod",
    options: { backendFiles: ["app/env/prod.backend"], variables: { at: "prod/default" } },
    inputs: ["app/env/prod.backend", "app/main.tf"],
  });
});

it("leaves $variant alone in a file that has no variants", async () => {
  const { layer } = await discovered({
    "app/main.tf": RESOURCE,
    ...rules("{ match: app, variables: { a: $variant } }"),
  });
  expect(layer("app").options).toEqual({ variables: { a: "$variant" } });
});

it("links a variant to the variant or workspace of its own name", async () => {
  const reads = `variable "env" {}
    data "terraform_remote_state" "net" {
      backend = "s3"
      config = { bucket = "state", key = "\${var.env}/net" }
    }`;
  const { edges, layer, problems } = await discovered({
    ...root("net"),
    ...root("app", reads),
    "dns/main.tf": backend("dns"),
    "kms/main.tf": RESOURCE,
    "units/db/terragrunt.hcl": "",
    "units/api/terragrunt.hcl": `dependency "db" { config_path = "../db" }`,
    ...rules(
      BY_FILE.replace("'*'", "'{app,net}'"),
      "{ match: dns, workspaces: [dev, prod] }",
      "{ match: '{kms,units/*}', variants: [dev, prod] }",
      "{ match: app, variables: { env: $variant }, dependsOn: [dns], consumes: { id: { from: kms } } }",
      "{ match: kms, provides: { id: {} } }",
    ),
  });
  expect(problems).toEqual([]);
  expect(edges.filter((edge) => edge.includes("@dev <"))).toEqual([
    "app@dev < dns@dev",
    "app@dev < kms@dev",
    "app@dev < net@dev",
    "units/api@dev < units/db@dev",
  ]);
  expect(layer("app@prod").reads).toMatchObject([{ via: "remote-state", layer: "net@prod" }]);
});

const STAGES = "variants: [dev, prod], environment: { STAGE: $variant }";

it.each([
  ["the variant of its name", 'get_env("STAGE")', STAGES, "db@dev"],
  ["a unit that all variants share", '"shared"', "", "db"],
  ["the default workspace, beside one of its name", '"shared"', "workspaces: [default, dev]", "db"],
  ["no workspace that only has its name", '"shared"', "workspaces: [dev, prod]", undefined],
  ["no sole variant of another name", 'get_env("STAGE")', STAGES.replace("dev, ", ""), undefined],
  ["no unit whose state its environment moves", 'get_env("STAGE", "prod")', "", undefined],
])("hands a variant's dependency the outputs of %s", async (_, key, settings, expected) => {
  const { layer } = await discovered({
    "db/terragrunt.hcl": `remote_state {\n backend = "s3"\n config = { bucket = "b", key = ${key} }\n}`,
    "api/terragrunt.hcl": `dependency "db" { config_path = "../db" }`,
    ...rules(`{ match: api, ${STAGES} }`, `{ match: db, ${settings} }`),
  });
  const { reads, dependsOn } = layer("api@dev");
  expect(reads.map((read) => read.layer)).toEqual(expected ? [expected] : []);
  expect(dependsOn).toEqual([expected ?? expect.stringMatching(/^db/)]);
});

it("reads the managed state of the variant of its own name", async () => {
  const { layer } = await discovered({
    "net/main.tf": RESOURCE,
    "app/main.tf": `data "terraform_remote_state" "net" {\n backend = "local"\n config = { path = "../net/terraform.tfstate" }\n}`,
    ...rules("{ match: '*', variants: [dev, prod] }"),
  });
  expect(layer("app@dev")).toMatchObject({ dependsOn: ["net@dev"], reads: [{ layer: "net@dev" }] });
});

it.each([
  ["a key in the code", { "app/main.tf": backend("one") }, "", 2],
  [
    "a copied backend file",
    { ...root("app"), "app/env/prod.backend": `bucket = "state"\nkey = "dev/app"` },
    "backendFiles: [app/env/$variant.backend]",
    2,
  ],
  ["$workspace in the key", root("app"), "backend: { bucket: b, key: $workspace }", 2],
  ["a key each", { "app/main.tf": backend("one") }, "backend: { key: $variant }", 0],
  ["a server each", { "app/main.tf": backend("one") }, "backend: { endpoint: 'https://$variant.example.com' }", 0],
  ["managed state", { "app/main.tf": RESOURCE }, "", 0],
  [
    "a unit's fixed key",
    { "app/terragrunt.hcl": `remote_state {\n backend = "s3"\n config = { bucket = "b", key = "k" }\n}` },
    "",
    2,
  ],
  [
    "a unit's key from the environment",
    { "app/terragrunt.hcl": `remote_state {\n backend = "s3"\n config = { bucket = "b", key = get_env("STAGE") }\n}` },
    "environment: { STAGE: $variant }",
    0,
  ],
])("refuses variants only where they name one state: %s", async (_, files, settings, count) => {
  const { broken, problems } = await discovered({
    ...files,
    ...rules(`{ match: app, variants: [dev, prod], ${settings} }`),
  });
  expect(broken).toHaveLength(count);
  expect(problems).toEqual(
    count ? [expect.stringMatching(/^tostada.yaml:2.*app@dev and app@prod would share the state/)] : [],
  );
});

it("lets the last rule choose between workspaces and variants, and refuses what is unclear", async () => {
  const code = { "a/main.tf": RESOURCE, "b/main.tf": RESOURCE };
  const { catalogue } = await discovered({
    ...code,
    ...rules("{ match: '*', workspaces: [x] }", "{ match: b, variants: [default, y] }", "{ match: b@z }"),
  });
  expect(catalogue.layers.map(({ id, workspace, variant }) => [id, workspace, variant])).toEqual([
    ["a@x", "x", undefined],
    ["b", undefined, undefined],
    ["b@y", undefined, "y"],
    ["b@z", undefined, "z"],
  ]);
  const both = await discovered({ ...code, ...rules("{ match: a, workspaces: [x], variants: [y] }") });
  expect(both.problems).toEqual([expect.stringContaining("but not both")]);
  expect((await discovered({ ...code, ...rules("{ match: a@x, variants: [x] }") })).broken).toEqual(["a@x"]);
});

it("plans a layer again when its workspace becomes a variant", async () => {
  const files = { "app/main.tf": RESOURCE, ...rules("{ match: app, workspaces: [dev] }") };
  expect(await affectedBy(files, rules("{ match: app, variants: [dev] }"))).toEqual([
    { id: "app@dev", change: "changed", because: ["tostada.yaml"] },
  ]);
});

it("has init advise variants for a root with several backend files, until it has them", async () => {
  const advice = async (files: Record<string, string>) => {
    const setups = new Map<string, Setup>();
    const { layers } = await discover(memoryTree(files), { onSetup: (id, setup) => setups.set(id, setup) });
    return adviceOn(needsOf(layers, setups)).filter((text) => text.includes("`variants`"));
  };
  expect(await advice(root("app"))).toEqual([expect.stringContaining("seen in app.")]);
  expect(await advice({ ...root("app"), ...rules(BY_FILE) })).toEqual([]);
});
