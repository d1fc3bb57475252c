import type { RunOutcome } from "../core/runs/api-schemas.ts";
import type { Status } from "../core/scheduling/layer.ts";
import { describeScope, type Pause } from "../core/scheduling/pause.ts";
import type { PreviewState } from "../core/scheduling/preview.ts";
import { type Colour, type Span, tinted } from "./output.ts";

type State =
  | Status
  | PreviewState
  | RunOutcome
  | "running"
  | "ready"
  | "held"
  | "success"
  | "failure"
  | "cancelled"
  | "approval"
  | "unchanged";

const COLOURS: Readonly<Record<State, Colour>> = {
  "in-sync": "green",
  planned: "green",
  applied: "green",
  unlocked: "green",
  read: "green",
  success: "green",
  queued: "blue",
  ready: "blue",
  planning: "cyan",
  applying: "cyan",
  running: "cyan",
  pending: "yellow",
  waiting: "yellow",
  deferred: "yellow",
  held: "yellow",
  drifted: "magenta",
  blocked: "red",
  failed: "red",
  failure: "red",
  abandoned: "red",
  removed: "dim",
  unaffected: "dim",
  dropped: "dim",
  superseded: "dim",
  cancelled: "dim",
  approval: "yellow",
  unchanged: "green",
};

export const badge = (state: State): Span => tinted(COLOURS[state], state);

/** As in "45s", "3m 20s" or "2d 4h". */
export function lasting(seconds: number): string {
  const whole = Math.max(0, Math.round(seconds));
  const parts = [
    `${Math.floor(whole / 86_400)}d`,
    `${Math.floor(whole / 3600) % 24}h`,
    `${Math.floor(whole / 60) % 60}m`,
    `${whole % 60}s`,
  ];
  const first = parts.findIndex((part) => !part.startsWith("0"));
  return parts
    .slice(first, first < 0 ? undefined : first + 2)
    .filter((part, at) => at === 0 || !part.startsWith("0"))
    .join(" ");
}

/** As in "3m ago" or "in 2d". */
export function when(time: string | undefined): string {
  if (time === undefined) return "";
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  const [span] = lasting(Math.abs(seconds)).split(" ");
  return seconds < -1 ? `in ${span}` : `${span} ago`;
}

export const shortCommit = (commit: string | undefined): string => commit?.slice(0, 7) ?? "";

export function describePauses(pauses: readonly Pause[]): string[] {
  return pauses.map((one) => `Paused: ${describeScope(one)}, by ${one.by} at ${one.at}: ${one.reason} (id ${one.id})`);
}
