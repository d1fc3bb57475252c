import { RepositoryFile } from "../../config/repository-file.ts";
import { globMatcher } from "../../discovery/glob.ts";
import { groupBy } from "../../group-by.ts";
import { childOf, parentOf } from "../../discovery/paths.ts";
import { hasWildcard } from "../../discovery/rules.ts";
import type { Tree } from "../../git/tree.ts";
import { EnvironmentReads } from "../environment-reads.ts";
import { operatorGlob, watchedLiterally } from "../globs.ts";
import { idOf, type Imported, type ImportedLayer } from "../imported.ts";
import { mergeLayers } from "../merge-layers.ts";
import { Remarks } from "../remarks.ts";
import { absent, soleDocumentOf, type SourceFile, type SourceValue } from "../source-value.ts";
import { discoverWith } from "../try-rules.ts";
import { nameVariants } from "../variants.ts";
import { Directories } from "./directories.ts";
import { addOrder, type Member } from "./order.ts";
import { importPolicies, type RegoFinder } from "./policies.ts";
import { checkAllowed, checksPolicies, LATER, layerOf, type Setup } from "./project.ts";
import { serverHooks } from "./server-hooks.ts";
import { DROPPED, matchesRegex, Server } from "./server.ts";

const TOP_DROPPED = {
  ...DROPPED,
  automerge: "Tostada applies after the merge, and does not merge",
  parallel_plan: "layers run side by side, up to `maxConcurrentRuns`",
  parallel_apply: "layers run side by side, up to `maxConcurrentRuns`",
  abort_on_execution_order_fail: "a failed apply always holds the layers that follow it",
  emoji_reaction: "Tostada has its own reactions",
  allowed_regexp_prefixes: "commands take globs, and `access` says who may use them on which layers",
};

export interface AtlantisSource {
  readonly tree: Tree;
  readonly repository: Imported["repository"];
  /** `repos.yaml`; false when the server is said to have none. */
  readonly serverConfig: SourceFile | false | undefined;
  /** Given the name that the server looks for. */
  readonly readConfig: (name: string) => SourceFile | undefined;
  readonly distribution: "terraform" | "opentofu" | undefined;
  readonly findRego: RegoFinder;
}

export async function importAtlantis(source: AtlantisSource): Promise<Imported> {
  const { tree, repository, serverConfig } = source;
  const remarks = new Remarks();
  const { host, pathname } = new URL(repository.url.replace(/\.git$/, ""));
  const [owner = "", name = ""] = pathname.slice(1).split(/\/(?=[^/]*$)/);
  const server = new Server(
    serverConfig ? soleDocumentOf(serverConfig) : absent("repos.yaml"),
    serverConfig !== undefined,
    host + pathname,
  );
  server.check(remarks, host + pathname, repository.branch);
  if (!server.isKnown)
    remarks.hold(
      server.root,
      "the server's requirements, workflows and policies are not known; give --server-config, or --no-server-config if it has none",
    );
  const file = source.readConfig(server.configFile);
  const config = file ? soleDocumentOf(file) : absent(server.configFile);
  if (file && !config.get("version").oneOf("2", "3")) config.get("version").refuse("is required");
  config.expectKeys(remarks, ["version", "projects", "workflows", "autodiscover"], TOP_DROPPED);
  if (!file) remarks.differ(config, "there is no such file, so the layers are those that Atlantis would discover");
  if (!source.distribution)
    remarks.differ(
      config,
      "the server's flags and environment were not read: the default engine is taken to be Terraform (see --distribution), and all who can push may apply",
    );

  const constants = new Map(
    Object.entries({ BASE_REPO_OWNER: owner, BASE_REPO_NAME: name, BASE_BRANCH_NAME: repository.branch }),
  );
  const hooks = serverHooks(server, remarks, constants);
  const catalogue = await discoverWith(tree, "");
  const setup: Setup = {
    tree,
    server,
    config,
    hooks,
    constants,
    distribution: source.distribution ?? "terraform",
    reads: await EnvironmentReads.of(tree),
    found: new Map(catalogue.layers.map((layer) => [layer.path, layer])),
  };
  const projects = config
    .get("projects")
    .items()
    .filter((project) => {
      const isForBranch = !project.get("branch").isSet || matchesRegex(project.get("branch"), repository.branch);
      if (!isForBranch)
        remarks.drop(
          project.get("branch"),
          `this project is not for ${repository.branch}; import its branch on its own, with --branch`,
        );
      return isForBranch;
    });
  checkAllowed(setup, projects, remarks);

  const directories = new Directories(tree, catalogue);
  const members = listed(setup, projects, directories, remarks);
  const ignored = ignoredBy(setup, projects.length, remarks);
  const unlisted = absent(config.file);
  const taken = new Set(members.map(({ layer }) => layer.path));
  const isIgnored = (path: string): boolean => ignored.some((glob) => globMatcher(glob)(path));
  const workspaceFiles = groupBy([...tree.files.keys()], (file) =>
    file.endsWith(".tfvars") ? parentOf(file) : undefined,
  );
  for (const path of directories.discovered().filter((one) => !taken.has(one) && !isIgnored(one))) {
    const layer = layerOf(setup, unlisted, path);
    layer.settings.watch = [childOf(watchedLiterally(path), "{env,modules,*/**/modules}")];
    holdForOtherWorkspaces(layer, workspaceFiles.get(childOf(path, "env")) ?? []);
    members.push({ project: unlisted, layer });
  }
  nameVariants(
    tree,
    members.map(({ layer }) => layer),
  );
  addOrder(members);

  const others = layerOf(setup, unlisted, LATER);
  // No rule gives a later layer what the default workflow gives each project.
  const { backend, backendFiles, variables, varFiles, environment } = others.settings;
  const needsRule =
    others.remarks.holds.length > 0 || Boolean(backend ?? backendFiles ?? variables ?? varFiles ?? environment);
  // The server's rules on plans hold for layers that are added later, too.
  if (others.remarks.holds.some(({ holdsPlans }) => holdsPlans)) remarks.include(others.remarks);
  const checked = members.filter(({ project }) => checksPolicies(setup, project));
  const policed = checksPolicies(setup, unlisted)
    ? undefined
    : [...new Set(checked.map(({ layer }) => operatorGlob(idOf(layer))))];
  const extras =
    policed?.length === 0
      ? {}
      : importPolicies(server.root.get("policies"), remarks, { findRego: source.findRego, owner, layers: policed });
  if (extras.policies && !policed)
    for (const { project } of members.filter((member) => !checked.includes(member)))
      remarks.differ(
        project.get("policy_check"),
        "the policies hold for all layers, this one too; narrow them with `layers`",
      );
  return {
    tool: "Atlantis",
    repository: { ...repository, pullRequests: { forks: "never" } },
    layers: mergeLayers(members.map(({ layer }) => layer)),
    others: { ...others.governance, profile: "main", apply: needsRule ? "never" : "manual" },
    ignored,
    rights: ["view", "plan", "create", "approve"],
    profiles: { main: {} },
    extras,
    remarks,
  };
}

/** With no project, people name the workspace in their comment, as in `atlantis plan -w prod`. */
function holdForOtherWorkspaces({ remarks }: ImportedLayer, files: readonly string[]): void {
  const [file] = files;
  if (file !== undefined && !files.some((one) => /(^|\/)default\.tfvars$/.test(one)))
    remarks.hold(
      { file, line: 1 },
      "this file is for a workspace that no project names, and the layer is in `default`; list those in use under `workspaces`, with their `varFiles`",
    );
}

function listed(setup: Setup, projects: readonly SourceValue[], directories: Directories, remarks: Remarks): Member[] {
  const entries = projects.flatMap((project) =>
    directories
      .of(project.get("dir"), remarks)
      .flatMap(({ directory, paths }) => paths.map((path) => ({ project, directory, path }))),
  );
  const byPath = groupBy(entries, ({ path }) => path);
  // A unit's own project comes before one for a tree of units, so that its settings count.
  const ordered = entries.toSorted((a, b) => Number(b.path === b.directory) - Number(a.path === a.directory));
  return ordered.map(({ project, directory, path }) => {
    const layer = layerOf(setup, project, path, directory);
    const { all, own } = directories.watchOf(directory, project.get("autoplan", "when_modified"), layer.remarks);
    const isSole = path === directory && byPath.get(path)?.length === 1;
    const watch = [...new Set(all.filter((glob) => !isSole || !own.has(glob)))];
    if (watch.length > 0) layer.settings.watch = watch;
    const name = project.get("name").text();
    if (name && path === directory && name !== path && !hasWildcard(name)) layer.settings.name = name;
    return { project, layer };
  });
}

/** The globs of what Atlantis would not discover. */
function ignoredBy({ server, config }: Setup, projects: number, remarks: Remarks): string[] {
  const [global, local] = [server.setting("autodiscover"), config.get("autodiscover")];
  for (const one of [global, local]) one.expectKeys(remarks, ["mode", "ignore_paths"]);
  const mode = (global.isSet ? global : local).get("mode").oneOf("auto", "enabled", "disabled") ?? "auto";
  if (mode === "disabled" || (mode === "auto" && projects > 0)) return ["**"];
  const paths = (global.get("ignore_paths").isSet ? global : local)
    .get("ignore_paths")
    .items()
    .flatMap((item) => {
      const match = item.text() ?? "";
      if (RepositoryFile.safeParse({ layers: [{ match }] }).success) return [match];
      remarks.holdPlansToo(item, "ignore_paths: tostada.yaml cannot say this glob");
      return [];
    });
  return ["**/modules/**", "**/env", ...paths];
}
