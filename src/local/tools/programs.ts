import { ENGINE_VERSIONS, type EngineProgram, engineRelease, releasePlatform } from "../../adapters/engine-release.ts";
import type { Release } from "../../adapters/verified-download.ts";

export type ProgramName = EngineProgram | "gitea" | "git-lfs" | "tflint" | "opa" | "promtool";

interface Program {
  /** The version that is installed when none is at hand. */
  readonly version: string;
  /** The least major and minor version that will do. */
  readonly oldest: readonly [number, number];
  readonly condaPackage?: string;
  /** For one that conda-forge lacks: the packages that hold it in Debian's releases, newest first. */
  readonly debianPackages?: readonly string[];
  /** For one that does not print its name and version on `--version`. */
  readonly asked?: { readonly arg: string; readonly answer: string };
}

/** Managed state is locked with S3 lock files, which both engines have had since 1.10. */
export const PROGRAMS: Readonly<Record<ProgramName, Program>> = {
  tofu: { version: ENGINE_VERSIONS.tofu, oldest: [1, 10], condaPackage: "opentofu" },
  terraform: { version: ENGINE_VERSIONS.terraform, oldest: [1, 10], condaPackage: "terraform" },
  terragrunt: { version: ENGINE_VERSIONS.terragrunt, oldest: [1, 0], condaPackage: "terragrunt" },
  gitea: { version: "1.25.5", oldest: [1, 25], condaPackage: "gitea" },
  "git-lfs": { version: "3.7.1", oldest: [3, 0], condaPackage: "git-lfs", debianPackages: ["git-lfs"] },
  tflint: { version: "0.62.1", oldest: [0, 50], condaPackage: "tflint" },
  opa: { version: "1.17.0", oldest: [1, 0], condaPackage: "opa", asked: { arg: "version", answer: "Version:" } },
  // conda-forge's `prometheus` holds only the server.
  promtool: {
    version: "2.42.0",
    oldest: [2, 30],
    debianPackages: ["promtool", "prometheus"],
    asked: { arg: "--version", answer: "promtool," },
  },
};

/** Judges what `--version` printed. It must name the program, as `terraform` is often a link to `tofu`. */
export function isNewEnough(name: ProgramName, printed: string): boolean {
  const { oldest, condaPackage, asked } = PROGRAMS[name];
  const version =
    new RegExp(`^${asked?.answer ?? condaPackage}[ /](?:version )?v?(\\S+)`, "im").exec(printed)?.[1] ?? "";
  // conda-forge builds Terragrunt without its version number.
  if (name === "terragrunt" && version === "latest") return true;
  const [major = NaN, minor = NaN] = version.split(".").map((part) => Number.parseInt(part));
  return major > oldest[0] || (major === oldest[0] && minor >= oldest[1]);
}

export function releaseOf(name: ProgramName, baseUrl?: string): Release {
  const platform = releasePlatform();
  const { version } = PROGRAMS[name];
  const github = (project: string): string =>
    `${baseUrl ?? "https://github.com"}/${project}/releases/download/v${version}`;
  if (name === "tflint") {
    const file = `tflint_${platform.os}_${platform.arch}.zip`;
    return { folder: github("terraform-linters/tflint"), file, checksums: "checksums.txt", member: name };
  }
  if (name === "git-lfs") {
    const file = `git-lfs-${platform.os}-${platform.arch}-v${version}.${platform.os === "linux" ? "tar.gz" : "zip"}`;
    return {
      folder: github("git-lfs/git-lfs"),
      file,
      checksums: "sha256sums.asc",
      member: `git-lfs-${version}/${name}`,
    };
  }
  if (name === "opa") {
    const file = `opa_${platform.os}_${platform.arch}${platform.os === "darwin" && platform.arch === "amd64" ? "" : "_static"}`;
    return { folder: github("open-policy-agent/opa"), file, checksums: `${file}.sha256` };
  }
  if (name === "promtool") {
    const build = `prometheus-${version}.${platform.os}-${platform.arch}`;
    return {
      folder: github("prometheus/prometheus"),
      file: `${build}.tar.gz`,
      checksums: "sha256sums.txt",
      member: `${build}/${name}`,
    };
  }
  if (name !== "gitea") return engineRelease(name, platform, baseUrl);
  const file = `gitea-${version}-${platform.os === "darwin" ? "darwin-10.12" : "linux"}-${platform.arch}`;
  return { folder: `${baseUrl ?? "https://dl.gitea.com"}/gitea/${version}`, file, checksums: `${file}.sha256` };
}
