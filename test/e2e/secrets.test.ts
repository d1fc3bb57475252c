import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { sharedStory } from "../support/story.ts";

const SEED = Number(process.env.SEED ?? 9);

/** `signs` are parts of it that no escaping changes, and that nothing else holds. */
interface Planted {
  readonly value: unknown;
  readonly signs: readonly string[];
}

const text = (characters: string, length: number) =>
  fc.string({ unit: fc.constantFrom(...characters), minLength: length, maxLength: length });
const sign = text("ghjkmnpqrstvwxyz", 9);
const digits = (length: number) =>
  fc.tuple(text("3456789", 1), text("0123456789", length - 1)).map((all) => all.join(""));
const whole = (value: string): Planted => ({ value, signs: [value] });
const between = (middle: fc.Arbitrary<string>) =>
  fc.tuple(sign, middle, sign).map(([a, inner, b]): Planted => ({ value: a + inner + b, signs: [a, b] }));
/** No process can be given a NUL. */
const anyUnicode = fc.string({ unit: "binary", minLength: 3, maxLength: 12 }).map((one) => one.replaceAll("\0", ""));

const FORMS = {
  tiny: text("JQZ", 2).map(whole),
  short: text("jqxz", 4).map(whole),
  hanzi: text("密码钥匙锁", 2).map(whole),
  pin: digits(5).map((pin): Planted => ({ value: Number(pin), signs: [pin] })),
  card: digits(15).map((card): Planted => ({ value: Number(card), signs: [card] })),
  escaped: between(
    fc
      .shuffledSubarray([...'"\\<&\t\x01\x1b\x7f\u00A0\u2028', "${", "%{"], { minLength: 4 })
      .map((all) => all.join("")),
  ),
  unicode: between(anyUnicode),
  sentence: between(fc.constant(" and more words".repeat(8))),
  lines: fc
    .tuple(sign, digits(5), anyUnicode, sign)
    .map(([a, pin, odd, b]): Planted => ({ value: `key: ${a}\r\n  n:${pin}\n${odd}${b}\n`, signs: [a, pin, b] })),
  json: fc.tuple(text("jqxz", 5), digits(20), between(anyUnicode)).map(([word, number, inner]): Planted => ({
    value: `{"list":[${JSON.stringify(inner.value)}],"number":${number},"word":"${word}"}`,
    signs: [word, number.slice(0, 10), ...inner.signs],
  })),
};
const NAMES = Object.keys(FORMS);
const [ofProfile, ...sets] = fc.sample(fc.noBias(fc.record<Record<string, Planted>>(FORMS)), {
  seed: SEED,
  numRuns: 7,
});
const valuesOf = (set: Record<string, Planted>) =>
  JSON.stringify(Object.fromEntries(NAMES.map((name) => [name, set[name]!.value])));
const each = (code: (name: string) => string) => NAMES.map(code).join("\n");

const secrets = { TF_VAR_of_profile: "team/all" };
const story = sharedStory({
  repository: { apply: "auto" },
  profiles: { default: { plan: { secrets }, apply: { secrets } } },
  secrets: { "team/all": valuesOf(ofProfile!) },
});

/** `terraform_data` gives its input back as `output` with no mark, so the engine prints that in clear. */
const vault = (more = "") => `
variable "cloud_dir" {}
variable "of_profile" {}
variable "marked" { sensitive = true }
locals {
  sets = {
    state    = sensitive(jsondecode(file("\${var.cloud_dir}/state.json")))
    variable = var.marked
    profile  = jsondecode(var.of_profile)
  }
  given = jsondecode(file("\${var.cloud_dir}/consumed.json"))
}
resource "terraform_data" "copy" {
  for_each = { ${["state", "variable", "profile"].flatMap((set) => NAMES.map((name) => `${set}_${name} = ["${set}", "${name}"]`)).join(", ")} }
  input    = local.sets[each.value[0]][each.value[1]]
}
resource "terraform_data" "visible" { input = "1 of 2 replicas stays readable" }
${each((name) => `output "${name}" {\n value = local.given.${name}\n sensitive = true\n}`)}
${more}`;

const APP = `
${each((name) => `variable "${name}" {}\nresource "terraform_data" "${name}" { input = var.${name} }`)}
resource "terraform_data" "derived" { triggers_replace = [${NAMES.map((name) => `strrev(var.${name})`).join(", ")}] }
output "reversed" { value = strrev(var.unicode) }`;

const RULES = `layers:
  - match: vault
    provides: { ${NAMES.map((name) => `${name}: {}`).join(", ")} }
  - match: app
    consumes: { ${NAMES.map((name) => `${name}: { from: vault }`).join(", ")} }
    provides: { reversed: {} }
`;

const FAILS_IN_PLAN = `
resource "terraform_data" "checked" {
  for_each = terraform_data.copy
  lifecycle {
    precondition {
      condition     = each.value.output == "something else"
      error_message = "It is not \${each.value.output}."
    }
  }
}`;

const FAILS_IN_APPLY = `
resource "terraform_data" "told" {
  for_each = terraform_data.copy
  provisioner "local-exec" {
    command     = "printenv COPY; exit 1"
    environment = { COPY = each.value.output }
  }
}`;

it(`lets no planted secret into any channel (seed ${SEED})`, async () => {
  const plant = ([state, variable, consumed]: typeof sets) => {
    writeFileSync(join(story.cloud, "state.json"), valuesOf(state!));
    writeFileSync(join(story.cloud, "consumed.json"), valuesOf(consumed!));
    return { "vault/secret.auto.tfvars.json": `{"marked":${valuesOf(variable!)}}` };
  };
  await story.push("main", { ...plant(sets), "vault/main.tf": vault(), "app/main.tf": APP, "tostada.yaml": RULES });
  expect(await story.statuses()).toEqual({ vault: "in-sync", app: "in-sync" });
  const { stdout: contracts } = await story.cli("contracts");
  expect(contracts).toMatch(/^app +reversed +any +published, sensitive/m);

  const checking = await story.propose("check", { "vault/main.tf": vault(FAILS_IN_PLAN) });
  expect(story.comment(checking)).toMatch(/each\.value\.output is "\*\*\*"/);

  const rotating = await story.propose("rotate", {
    ...plant(sets.slice(3)),
    "vault/main.tf": vault(FAILS_IN_APPLY).replace("1 of 2", "2 of 2"),
  });
  const rotation = story.comment(rotating).replaceAll("\u200B", "");
  expect(rotation).toContain('"2 of 2 replicas stays readable"');
  await story.merge(rotating);
  expect(await story.layer("vault")).toMatchObject({ status: "failed" });

  const { items, objects, log } = await story.mode.dump();
  const { events, tasks, executions } = story.mode;
  const stored = Object.entries(objects).filter(([key]) =>
    /\/log\/|plan\.txt|summary\.json|checks\.json|inventory/.test(key),
  );
  expect(stored.map(([, body]) => body).join("")).toContain("(local-exec): ***");
  const channels = {
    ...Object.fromEntries(stored),
    "the table": items,
    "the functions' log": log,
    events,
    "task overrides": tasks.map((task) => ({ ...task, pid: undefined })),
    executions,
    Slack: story.slack(),
    comments: [story.comment(checking), rotation, story.comment(rotating)],
    statuses: [story.status("check"), story.status("rotate")],
    inventory: [await story.layers(), contracts],
  };
  const consumed = [sets[2]!, sets[5]!].flatMap(Object.values<Planted>).flatMap(({ signs }) => signs);
  const signs = [
    ...[ofProfile!, ...sets].flatMap(Object.values<Planted>).flatMap((planted) => planted.signs),
    ...consumed.map((one) => [...one].toReversed().join("")),
  ];
  const leaks = Object.entries(channels).flatMap(([channel, content]) => {
    const shown = JSON.stringify(content).replaceAll(/\\+[nrt]/g, " ");
    return signs.flatMap((one) => {
      // A short one can be part of an id, a port or a time by chance.
      const pattern = one.length > 5 ? one : `(?<![\\w.]|\\.1:)${one}(?!\\w)`;
      const at = shown.search(new RegExp(pattern));
      return at === -1 ? [] : [`${channel}: ${shown.slice(Math.max(0, at - 60), at + 40)}`];
    });
  });
  expect(leaks).toEqual([]);
}, 600_000);
