import { absolute } from "../../discovery/paths.ts";

export type Variables = ReadonlyMap<string, string>;

/** Stand for values that only a run knows. No setting may come to hold one. */
export const PLAN_FILE = "\0plan";
export const VERSION = "\0version";

/** What Atlantis gives to `run` steps, and to the commands of `env` steps, but not to its own steps. */
export const OF_RUN_STEPS =
  /^(ATLANTIS_(TERRAFORM_DISTRIBUTION|PR_\w+)|(BASE|HEAD)_(BRANCH_NAME|REPO_(NAME|OWNER))|HEAD_COMMIT|COMMENT_ARGS|(PLAN|SHOW|POLICYCHECK)FILE|PROJECT_NAME|PULL_(AUTHOR|NUM|URL)|REPO_REL_DIR|USER_NAME)$/;

export const isAtlantisVariable = (name: string): boolean =>
  OF_RUN_STEPS.test(name) || /^(WORKSPACE|DIR|ATLANTIS_TERRAFORM_VERSION)$/.test(name);

export interface ProjectFacts {
  readonly directory: string;
  readonly workspace: string;
  readonly name: string;
  readonly distribution: "terraform" | "opentofu";
  readonly version: string | undefined;
}

/** The variables of each kind of step, as far as they are the same in every pull request. */
export function variablesOf(project: ProjectFacts, ofRepository: Variables): { builtIn: Variables; run: Variables } {
  const builtIn = new Map([
    ["WORKSPACE", project.workspace],
    ["DIR", absolute(project.directory)],
    ["ATLANTIS_TERRAFORM_VERSION", project.version ?? VERSION],
  ]);
  const run = new Map([
    ...builtIn,
    ...ofRepository,
    ["ATLANTIS_TERRAFORM_DISTRIBUTION", project.distribution === "opentofu" ? "tofu" : "terraform"],
    ["PROJECT_NAME", project.name],
    ["REPO_REL_DIR", project.directory],
    ["PLANFILE", PLAN_FILE],
    ["COMMENT_ARGS", ""],
  ]);
  return { builtIn, run };
}
