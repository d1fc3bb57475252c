import { type Command, InvalidArgumentError, Option } from "commander";
import type { Hold } from "../core/scheduling/layer.ts";

export interface RemoteFlags {
  readonly url?: string;
  readonly token?: string;
  readonly repository?: string;
  readonly json?: boolean;
}

/** Beside a layer's id, the ways to name a run. */
export interface RunChoice extends RemoteFlags {
  readonly run?: string;
  readonly pr?: number;
}

export interface WaitFlags extends RemoteFlags {
  readonly wait?: boolean;
  readonly timeout?: string;
}

/** Each action takes some of these. */
export interface ActionFlags extends RunChoice, WaitFlags {
  readonly plan?: string;
  readonly override?: Hold[];
  readonly commit?: string;
  readonly reason?: string;
  readonly all?: boolean;
  readonly for?: string;
  readonly id?: string;
  readonly off?: boolean;
  readonly yes?: boolean;
}

/** Adds a command that talks to an installation. */
export function remote(parent: Command, name: string, description: string): Command {
  const HEADING = "Connection and output:";
  return parent
    .command(name)
    .description(description)
    .addOption(new Option("--url <url>", "the installation's URL").env("TOSTADA_URL").helpGroup(HEADING))
    .addOption(new Option("--token <token>", "its API token").env("TOSTADA_TOKEN").helpGroup(HEADING))
    .addOption(new Option("--json", "print one JSON value").helpGroup(HEADING));
}

/** Adds one that is about a single repository. */
export function inRepository(parent: Command, name: string, description: string): Command {
  return remote(parent, name, description).option(
    "--repository <name>",
    "the repository; needed only when there are several",
  );
}

export function pullRequestNumber(text: string): number {
  if (!/^#?[1-9]\d{0,9}$/.test(text)) throw new InvalidArgumentError("Expected a pull request's number.");
  return Number(text.replace("#", ""));
}

export const pullRequestOption = (description: string): Option =>
  new Option("--pr <number>", description).argParser(pullRequestNumber);

export const YES = ["-y, --yes", "do not ask first"] as const;
export const GLOB = "a layer's id, or a glob such as 'prod/**'";
export const LAYER = "the layer's id";
