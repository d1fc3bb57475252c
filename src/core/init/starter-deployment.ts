import { stringify } from "yaml";
import { listOf } from "../reports/list-of.ts";
import { printable } from "../reports/printable.ts";
import type { Needs } from "./needs.ts";
import type { Remote } from "./remote.ts";

/** Gives editors completion, once `npm install` has run beside the file. */
export const SCHEMA_COMMENT = "# yaml-language-server: $schema=./node_modules/tostada/schemas/deployment.schema.json";

/** The variables through which well-known providers take their credentials. */
const CREDENTIALS: Readonly<Record<string, readonly string[]>> = {
  azurerm: ["ARM_CLIENT_ID", "ARM_CLIENT_SECRET", "ARM_TENANT_ID", "ARM_SUBSCRIPTION_ID"],
  cloudflare: ["CLOUDFLARE_API_TOKEN"],
  datadog: ["DD_API_KEY", "DD_APP_KEY"],
  digitalocean: ["DIGITALOCEAN_TOKEN"],
  fastly: ["FASTLY_API_KEY"],
  github: ["GITHUB_TOKEN"],
  gitlab: ["GITLAB_TOKEN"],
  google: ["GOOGLE_CREDENTIALS"],
  hcloud: ["HCLOUD_TOKEN"],
  pagerduty: ["PAGERDUTY_TOKEN"],
  vault: ["VAULT_TOKEN"],
};
const MOST_LISTED = 20;

/** Text from a repository stays one value, or one comment, whatever it holds. */
const scalar = (text: string): string =>
  /^[\w./:@*-]+$/.test(text) ? stringify(text, { lineWidth: 0 }).trimEnd() : JSON.stringify(text);
const comment = (text: string): string => `# ${printable(text.replaceAll(/\s+/g, " "))}`;
const indented = (by: number, lines: readonly string[]): string[] => lines.map((line) => " ".repeat(by) + line);
const provided = (condition: boolean, ...lines: string[]): string[] => (condition ? lines : []);
const listed = (label: string, names: readonly string[]): string[] =>
  provided(names.length > 0, comment(`${label}: ${listOf(names, 8)}`));

export const usesAws = ({ providers, backends }: Needs): boolean =>
  backends.includes("s3") || providers.some((name) => /^aws(cc)?$/.test(name));

export const credentialsOf = ({ providers, backends }: Needs): string[] =>
  Object.entries(CREDENTIALS).flatMap(([name, variables]) =>
    providers.includes(name) || backends.includes(name === "google" ? "gcs" : name) ? variables : [],
  );

/** A `deployment.yaml` that only plans. What would widen a pull request's rights is there as a comment, to choose. */
export function starterDeployment(repository: Remote & { readonly branch: string }, needs: Needs): string {
  const { environments, withoutBackend } = needs;
  const rules = environments.flatMap(({ name, globs }) =>
    globs.flatMap((glob) => [`  - match: ${scalar(glob)}`, `    profile: ${name}`]),
  );
  return [
    SCHEMA_COMMENT,
    "# What this installation of Tostada may do. After a change, run `npx tostada validate` and `npx cdk deploy`.",
    "",
    "repositories:",
    `  - name: ${scalar(repository.name)}`,
    ...indented(4, [
      `host: ${repository.host}`,
      `url: ${scalar(repository.url)}`,
      `branch: ${scalar(repository.branch)}`,
      "apply: never # plans only, and no apply role is made; later manual, reviewed or auto",
      ...provided(
        withoutBackend.length > 0,
        ...listed("No remote backend in", withoutBackend),
        "# These start with an empty state in Tostada's bucket. Move any state that they have before you apply.",
        "managedState: true",
      ),
      "profile: default # for each layer that no rule gives another",
      ...provided(rules.length > 0, "layers:", ...rules),
    ]),
    "",
    "profiles: # anyone who may plan runs code with the rights under `plan`",
    "  default:",
    ...indented(4, firstProfile(needs)),
    ...environments.flatMap(({ name }) => [`  ${name}:`, ...indented(4, planRights(needs))]),
    "",
    "access: # what no rule grants is denied; the stack's API token has every right",
    "  - who: [host:write] # those who can push to the repository",
    "    rights: [view, plan, create]",
    "  # - who: [group:platform] # of those who sign in",
    "  #   rights: [view, plan, create, approve, administer]",
    "",
    "# signIn: # for the console and `tostada login`",
    "#   cognito: {}",
    "",
  ].join("\n");
}

const planRights = (needs: Needs): string[] => ["plan:", `  policies: [${usesAws(needs) ? "ReadOnlyAccess" : ""}]`];

function firstProfile(needs: Needs): string[] {
  const { roles, awsProfiles, environments } = needs;
  const variables = credentialsOf(needs);
  const role = (phase: string): string => `arn:aws:iam::111111111111:role/tostada-${phase}`;
  const hasHints = variables.length + roles.length + awsProfiles.length > 0;
  return [
    ...provided(hasHints && environments.length > 0, "# Copy to each of the other profiles what its layers need."),
    ...listed("Providers", needs.providers),
    ...listed("State buckets, which a plan must read", needs.buckets),
    ...listed("Lock tables, which a plan must read", needs.lockTables),
    ...planRights(needs),
    ...provided(
      variables.length > 0,
      "  # secrets: # names in Secrets Manager; give a plan credentials that only read",
      ...variables.map((name) => `  #   ${name}: plan/${name.toLowerCase()}`),
    ),
    "# apply: # in this account, only the services that the layers manage; broad rights belong in `accounts`",
    "#   policies: [AmazonRoute53FullAccess]",
    ...provided(
      awsProfiles.length > 0,
      "# accounts: # the AWS profiles that the code names",
      ...awsProfiles
        .slice(0, MOST_LISTED)
        .map((name) => `#   ${printable(scalar(name))}: { plan: "${role("plan")}", apply: "${role("apply")}" }`),
    ),
    ...provided(
      roles.length > 0,
      "# rolesInCode: # every pull request gets all their rights, so list only roles that read; fill in each *",
      ...roles.slice(0, MOST_LISTED).map((arn) => `#   - ${printable(scalar(arn))}`),
    ),
  ];
}
