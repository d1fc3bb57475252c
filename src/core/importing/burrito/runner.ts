import { Profile } from "../../config/profile.ts";
import type { DiscoveredLayer } from "../../discovery/catalogue.ts";
import type { Command } from "../../engines/extra-args.ts";
import { addEnvironment, addFlags, flagsFrom, inputsIn } from "../engine-call.ts";
import type { EnvironmentReads } from "../environment-reads.ts";
import { type ImportedLayer, isSame, type ProfileInput } from "../imported.ts";
import type { Remarks } from "../remarks.ts";
import type { SourceValue } from "../source-value.ts";

const PLACEMENT = "runs are Fargate tasks, placed by the profile's `network` and `architecture`";
const IMAGE = "Burrito's runner images lack Node; the profile's `image` takes any with Node and git";
const DROPPED = {
  tolerations: PLACEMENT,
  affinity: PLACEMENT,
  nodeSelector: PLACEMENT,
  metadata: "a task has no labels or annotations",
  image: IMAGE,
  imagePullPolicy: IMAGE,
  imagePullSecrets: IMAGE,
};
const HELD = {
  envFrom: "the variables' names are not in the manifest; list them under the profile's `secrets` or `environment`",
  volumes: "a task has no volumes; commit the files, or write them in a hook",
  volumeMounts: "a task has no volumes; commit the files, or write them in a hook",
  initContainers: "a task has one container; do this in a beforePlan or beforeApply hook",
  command: "the runner's command cannot be replaced; use hooks",
  args: "the runner's command cannot be replaced; use hooks",
};
const FLAGS = {
  extraInitArgs: "TF_CLI_ARGS_init",
  extraPlanArgs: "TF_CLI_ARGS_plan",
  extraApplyArgs: "TF_CLI_ARGS_apply",
};
const UNITS: Readonly<Record<string, number>> = {
  "": 1,
  m: 1e-3,
  k: 1e3,
  M: 1e6,
  G: 1e9,
  Ki: 2 ** 10,
  Mi: 2 ** 20,
  Gi: 2 ** 30,
};

export interface Runner {
  /** Layers that ran as different service accounts must not come to share a role. */
  readonly identity: string;
  readonly profile: ProfileInput;
}

/** `overrides` are the repository's and then the layer's. A list of the layer's replaces the repository's. */
export function importRunner(
  layer: ImportedLayer,
  namespace: string,
  overrides: readonly SourceValue[],
  plansAnew: SourceValue,
): Runner {
  const { remarks } = layer;
  const last = (key: string, ...deeper: string[]): SourceValue | undefined =>
    overrides.map((one) => one.get(key, ...deeper)).findLast(({ isFilled }) => isFilled);
  for (const one of overrides) {
    one.expectKeys(remarks, ["env", "resources", "serviceAccountName", ...Object.keys({ ...HELD, ...FLAGS })], DROPPED);
    for (const [key, why] of Object.entries(HELD))
      if (one.get(key).isFilled) remarks.hold(one.get(key), `${key}: ${why}`);
  }
  // Of two with one name the pod gets the last, and Burrito adds the extra arguments last.
  const variables = new Map((last("env")?.items() ?? []).map((variable) => [variable.get("name").text(), variable]));
  const secrets = Object.fromEntries([...variables.values()].flatMap((one) => addVariable(layer, namespace, one)));
  const texts = new Map([...variables].map(([name, one]) => [name, { text: one.get("value").text(), place: one }]));
  for (const [key, name] of Object.entries(FLAGS)) {
    const place = last(key);
    if (place) texts.set(name, { text: place.texts().join(" "), place });
    if (place?.texts().some((text) => text.includes("$(")))
      remarks.hold(place, `${key}: Kubernetes fills in $(NAME) here; write the value out in tostada.yaml`);
  }
  const flagsOf = (command: Command): string[] => flagsFrom(command, (name) => texts.get(name)?.text);
  for (const command of ["init", "plan", "apply"] as const) {
    const place = (texts.get(`TF_CLI_ARGS_${command}`) ?? texts.get("TF_CLI_ARGS"))?.place;
    if (place) addFlags(layer, command, flagsOf(command), place);
  }
  if (plansAnew.flag() && !isSame(inputsIn(flagsOf("plan")), inputsIn(flagsOf("apply"))))
    remarks.hold(
      plansAnew,
      "the apply plans anew, with other variables than the plan; give tostada.yaml those of the apply",
    );
  const image = last("image");
  if (image) checkImage(image, remarks);
  const account = last("serviceAccountName");
  if (account) remarks.differ(account, "this service account has a profile of its own; give that its rights");
  const amount = (resource: string): SourceValue | undefined =>
    last("resources", "limits", resource) ?? last("resources", "requests", resource);
  return {
    identity: [namespace, account?.text()].filter(Boolean).join("-"),
    profile: {
      ...sizeOf(amount("cpu"), amount("memory"), remarks),
      ...(last("nodeSelector", "kubernetes.io/arch")?.text() === "arm64" && { architecture: "arm64" }),
      ...(Object.keys(secrets).length > 0 && { plan: { secrets }, apply: { secrets } }),
    },
  };
}

export function checkImage(image: SourceValue, remarks: Remarks): void {
  if (image.isFilled && !/(^|\/)burrito([:@][^/]*)?$/.test(image.text() ?? ""))
    remarks.hold(
      image,
      "an image of your own may set variables or wrap the engine; give what it adds in tostada.yaml or the profile",
    );
}

/** The manifests list a pod's other variables, so code that reads those finds the same here. */
export function checkReads(
  { remarks, settings }: ImportedLayer,
  found: DiscoveredLayer,
  reads: EnvironmentReads,
): void {
  for (const read of reads.by(found)) {
    const { name = "" } = read;
    const ofCluster = read.kind === "script" ? /^BURRITO_/ : /^(BURRITO_|KUBERNETES_|AWS_|HOSTNAME$)/;
    if (ofCluster.test(name) && !Object.hasOwn(settings.environment ?? {}, name))
      remarks.hold(read, `this reads ${name}, which may have another value in the cluster; take it out of the code`);
  }
}

/** Returns the variable's name and its secret's, if it is one. */
function addVariable(layer: ImportedLayer, namespace: string, variable: SourceValue): [string, string][] {
  const { remarks } = layer;
  variable.expectKeys(remarks, ["name", "value", "valueFrom"]);
  const name = variable.get("name").text() ?? variable.refuse("a variable needs a name");
  const value = variable.get("value").text() ?? "";
  const reference = variable.get("valueFrom", "secretKeyRef");
  const secret = [namespace || "burrito", reference.get("name").text(), reference.get("key").text()].join("/");
  if (
    reference.isSet &&
    !/^(TF_(WORKSPACE|CLI_ARGS|DATA_DIR)|TG_|TERRAGRUNT_|BURRITO_)/.test(name) &&
    Profile.safeParse({ plan: { secrets: { [name]: secret } } }).success
  ) {
    remarks.differ(variable, `store ${name} in Secrets Manager as ${secret}; no run starts without it`);
    return [[name, secret]];
  }
  if (variable.get("valueFrom").isSet || value.includes("$("))
    remarks.hold(variable, `${name} gets its value in the cluster; give it in the profile`);
  else if (name.startsWith("BURRITO_") || /^(TFENV|TOFUENV|TENV|TG)_.*VERSION$/.test(name))
    remarks.hold(variable, `${name} changes what Burrito's runner does; check \`engine\` and \`versions\``);
  // Kubernetes reads $$ as one $.
  else addEnvironment(layer, name, value.replaceAll("$$", "$"), variable);
  return [];
}

/** The smallest Fargate size that is no smaller than what was asked for, or than Tostada's default. */
function sizeOf(cpu: SourceValue | undefined, memory: SourceValue | undefined, remarks: Remarks): ProfileInput {
  const asked = cpu ?? memory;
  if (!asked) return {};
  const [cores, gibibytes] = [quantityOf(cpu), Math.max(2, Math.ceil(quantityOf(memory) / 2 ** 30))];
  const sizes = ([512, 1024, 2048, 4096] as const).map((units) => ({
    cpu: units,
    memory: Math.max(gibibytes * 1024, units * 2),
  }));
  const size = sizes.find((one) => one.cpu >= cores * 1024 && Profile.safeParse(one).success);
  if (!size) remarks.differ(asked, "a task has at most 4 vCPUs and 30 GiB");
  return size ?? { cpu: 4096, memory: 30_720 };
}

function quantityOf(value: SourceValue | undefined): number {
  if (!value) return 0;
  const [, count, unit = ""] = /^([\d.]+(?:e\d+)?)([A-Za-z]*)$/.exec(value.text() ?? "") ?? [];
  const amount = Number(count) * (UNITS[unit] ?? Number.NaN);
  return Number.isNaN(amount) ? value.refuse("expected a quantity such as 500m or 2Gi") : amount;
}
