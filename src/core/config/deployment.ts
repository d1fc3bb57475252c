import { z } from "zod";
import { DriftIgnore } from "../plans/drift-ignore.ts";
import { suggestion } from "../suggestion.ts";
import { Monitoring } from "./monitoring.ts";
import { Pipeline } from "./promotion.ts";
import { Window } from "../windows/window.ts";
import { AccessRule, PullRequestSettings, Requirement } from "./access.ts";
import { Duration } from "./duration.ts";
import { EngineDefaults } from "./engines.ts";
import { Hooks } from "./hooks.ts";
import { checkHost, HostSettings } from "./host.ts";
import { Mirror } from "./mirror.ts";
import { MAX_POLICIES, Policy } from "./policy.ts";
import { checkRoles } from "./profile-roles.ts";
import { Profile } from "./profile.ts";
import { checkReferences } from "./repository-references.ts";
import { SignInSettings } from "./sign-in.ts";
import { Slack } from "./slack.ts";
import { MOST_SUBSCRIBERS, Subscriber } from "./subscriber.ts";

/** Names end up in URLs, secret names, object keys and IAM resources, so they are kept plain. */
export const Name = z.string().regex(/^[A-Za-z0-9][\w-]{0,47}$/, "expected up to 48 letters, digits, - or _");

export const ApplyMode = z.enum(["never", "manual", "reviewed", "auto"]);
export type ApplyMode = z.infer<typeof ApplyMode>;

/** What the operator can set for a whole repository, and again for the layers that a glob matches. */
const layerSettings = {
  profile: z
    .string()
    .optional()
    .describe(
      "The profile that the layers run under. A layer without one does not run. Managed state is kept by profile, so copy a layer's state when you change this.",
    ),
  apply: ApplyMode.optional().meta({
    description:
      "`never` only plans. `manual` waits for a person. `reviewed` applies what reviewers saw, and otherwise waits. `auto` applies.",
    default: "reviewed",
  }),
  protect: z
    .array(z.string().min(1))
    .optional()
    .describe(
      "Resource types or addresses, with `*` as a wildcard, whose deletion or replacement always waits for a person. Without it, common stateful types.",
    ),
  managedState: z.boolean().optional().meta({
    description: "Gives a layer with no backend a locked, versioned state in the state bucket.",
    default: false,
  }),
  localState: z.boolean().optional().meta({
    description:
      "Allows a `local` backend outside the checkout. Leave it off on Fargate, where the disk goes with the task.",
    default: false,
  }),
  require: Requirement.optional().describe(
    "What each pull request must have had before its change is applied. Every matching `require` must be met.",
  ),
  engines: EngineDefaults.optional().describe(
    "Versions for layers that pin none. One that the code's constraints forbid gives way.",
  ),
  hooks: Hooks.optional().describe("Hooks that a repository cannot remove. Those of all matching rules add up."),
  drift: z
    .strictObject({
      check: z.boolean().optional().meta({ description: "Whether to look for drift.", default: true }),
      every: Duration.optional().meta({
        description: "How often to plan a layer that nothing else has had planned.",
        default: "1d",
      }),
      fix: z.boolean().optional().meta({
        description: "Applies the plan that undoes drift, except in the modes `manual` and `never`.",
        default: false,
      }),
      ignore: z
        .array(DriftIgnore)
        .optional()
        .describe("Differences that are not drift. The lists of all matching rules add up."),
    })
    .optional()
    .describe("Checks for changes that were made outside Tostada."),
};

export const Repository = z.strictObject({
  name: Name.describe("Used in the webhook's URL, in secret names and in the keys of managed state."),
  ...HostSettings.shape,
  branch: z.string().min(1).default("main").describe("The tracked branch, which is the one that is applied."),
  checkout: z
    .strictObject({
      origin: z
        .string()
        .min(1)
        .optional()
        .describe("What `git remote get-url origin` gives in a run. Nothing is fetched from it. Without it, `url`."),
      directory: z
        .string()
        .regex(/^(?!\.\.?$)[^/\0]{1,255}$/, "expected the name of one directory")
        .optional()
        .describe("The directory's name. Without it, the one that `git clone` takes from `origin`."),
      history: z
        .boolean()
        .optional()
        .describe(
          "Whether runs get the branch's history and the tags. Without it, they do when the repository's code or scripts ask git for them.",
        ),
    })
    .optional()
    .describe("The clone that a run works in."),
  maxConcurrentRuns: z
    .int()
    .min(0)
    .optional()
    .describe("Its runs count against this in place of the deployment's limit. 0 is no limit."),
  maxPlansPerPullRequest: z
    .int()
    .min(0)
    .default(100)
    .describe("Further layers are planned only after a comment `tostada plan`. 0 is no limit."),
  pullRequests: PullRequestSettings.prefault({}).describe("Which pull requests are planned unasked."),
  promotion: z
    .array(Pipeline)
    .max(50)
    .default([])
    .describe("Pipelines of stages. A layer belongs to the first that matches it."),
  ...layerSettings,
  layers: z
    .array(
      z.strictObject({
        match: z
          .string()
          .min(1)
          .describe(
            "A glob of layers' directories. Only one with an `@`, such as `**/*@prod`, sees the workspace or variant.",
          ),
        ...layerSettings,
      }),
    )
    .default([])
    .describe("Settings for the layers that a glob matches. The last rule to set a key wins."),
});
export type Repository = z.output<typeof Repository>;

const Shape = z
  .strictObject({
    stack: z
      .strictObject({
        name: z
          .string()
          .regex(/^[A-Za-z][A-Za-z0-9-]{0,63}$/, "expected up to 64 letters, digits or -")
          .default("Tostada")
          .describe("Another name is another installation, with an empty table and empty buckets."),
        account: z
          .string()
          .regex(/^\d{12}$/, "expected 12 digits")
          .optional()
          .describe("The AWS account's id, in quotes. Without it, that of your credentials."),
        region: z.string().min(1).optional().describe("Without it, that of your credentials."),
      })
      .prefault({})
      .describe("Where the CDK app puts the stack. The construct takes these from its own stack."),
    repositories: z
      .array(Repository.superRefine(checkHost))
      .min(1, "name at least one repository")
      .describe("The git repositories that Tostada looks after."),
    profiles: z.record(Name, Profile).describe("By name, what plans and applies run as, and where."),
    maxConcurrentRuns: z
      .int()
      .min(0)
      .default(5)
      .describe(
        "Runs at once, for all repositories with no limit of their own. 0 is no limit. The default fits a new account's quota of 6 Fargate vCPUs.",
      ),
    network: z
      .strictObject({
        vpcId: z
          .string()
          .regex(/^vpc-\w+$/, "expected a VPC id")
          .describe("The VPC's id."),
        subnetIds: z
          .array(z.string().regex(/^subnet-\w+$/, "expected a subnet id"))
          .min(1)
          .describe("Private subnets, which need their own way to the internet."),
      })
      .optional()
      .describe("An existing VPC for the runners. Without it, the stack makes one."),
    windows: z.array(Window).default([]).describe("Times at which runs may, or may not, start."),
    signIn: SignInSettings.optional().describe(
      "How people sign in to the console and the CLI. Without it, only tokens do.",
    ),
    access: z.array(AccessRule).default([]).describe("Who may do what. What no rule grants is denied."),
    apiTokens: z
      .record(Name, z.string().regex(/^[0-9a-f]{64}$/, "expected the token's SHA-256 in hex, not the token"))
      .default({})
      .describe("By name, the SHA-256 in hex of each token that `access` can name. These never expire."),
    policies: z
      .array(Policy)
      .max(MAX_POLICIES)
      .default([])
      .describe("Rules on each plan, judged where no code of the repository runs."),
    mirror: Mirror.prefault({}).describe("The cache that runners get providers and engines from."),
    monitoring: Monitoring.prefault({}).describe("CloudWatch metrics, the dashboard and alarms' thresholds."),
    subscribers: z
      .record(Name, Subscriber)
      .refine((all) => Object.keys(all).length <= MOST_SUBSCRIBERS, `expected ${MOST_SUBSCRIBERS} at most`)
      .default({})
      .describe("By name, up to 20 URLs that are told of changes to the store."),
    slack: Slack.optional().describe("Turns Slack on. `{}` posts every event to one incoming webhook."),
  })
  .superRefine(({ repositories, profiles, policies }, context) => {
    policies.forEach(({ name }, at) => {
      if (policies.findIndex((other) => other.name === name) < at)
        context.addIssue({ code: "custom", path: ["policies", at, "name"], message: `"${name}" is used twice` });
    });
    const names = Object.keys(profiles);
    const checkProfile = (name: string | undefined, path: (string | number)[]): void => {
      if (name === undefined || names.includes(name)) return;
      context.addIssue({ code: "custom", path, message: `there is no profile "${name}"${suggestion(name, names)}` });
    };
    repositories.forEach(({ name, profile, layers }, at) => {
      const path = ["repositories", at];
      if (repositories.findIndex((other) => other.name === name) < at) {
        context.addIssue({ code: "custom", path: [...path, "name"], message: `"${name}" is used twice` });
      }
      if (profile === undefined && layers.every((rule) => rule.profile === undefined)) {
        context.addIssue({ code: "custom", path, message: "no layer could run: set `profile` here or under `layers`" });
      }
      checkProfile(profile, [...path, "profile"]);
      layers.forEach((rule, index) => checkProfile(rule.profile, [...path, "layers", index, "profile"]));
    });
    for (const [name, { shareSensitiveOutputsWith }] of Object.entries(profiles)) {
      shareSensitiveOutputsWith.forEach((to, at) =>
        checkProfile(to, ["profiles", name, "shareSensitiveOutputsWith", at]),
      );
    }
  })
  .superRefine(checkRoles);
export type DeploymentShape = z.output<typeof Shape>;

export const Deployment = Shape.superRefine(checkReferences);
export type Deployment = z.output<typeof Deployment>;
export type DeploymentInput = z.input<typeof Deployment>;
