import { stripVTControlCharacters } from "node:util";
import type { FailureCause } from "../../core/runs/protocol.ts";
import { RunFailure } from "../failure.ts";
import { engineLock } from "../state/held-lock.ts";
import type { Exit } from "../task/supervisor.ts";

const STALE = /^Error: (Saved plan is stale|Saved plan does not match the given state)/;
const LOCK_NOT_TAKEN = /^Error: Error (acquiring the state lock|locking (destination )?state)/;

const TRANSIENT = new RegExp(
  [
    "connection (reset|refused|timed out)|i/o timeout|TLS handshake timeout|Client\\.Timeout|context deadline exceeded",
    "no such host|could not resolve host|temporary failure in name resolution|server misbehaving",
    "network is unreachable|no route to host|(failed to|couldn't|could not) connect to|unexpected EOF|early EOF",
    "remote end hung up|throttl(ing|ed)(Exception)?\\b|rate exceeded|rate limit",
    "RequestLimitExceeded|too ?many ?requests|SlowDown",
    "service ?unavailable|bad gateway|gateway time-?out|internal server error|giving up after \\d+ attempt",
    "(status ?code|response code|returned error):? (429|50[0234])",
  ].join("|"),
  "i",
);

/** Turns what a failed program printed into a cause and a message for people. */
export function diagnose(command: string, { code, stderr }: Exit, now = Date.now()): RunFailure {
  if (code === null) {
    return new RunFailure("transient", `${command} was killed. If it ran out of memory, give the profile more.`);
  }
  const text = stripVTControlCharacters(stderr).replaceAll(/^[╷╵│] ?/gm, "");
  const errors = errorBlocks(text);
  const held = errors.find((error) => LOCK_NOT_TAKEN.test(error) && /^\s*ID: +\S/m.test(error));
  if (held) return lockFailure(held, now);
  const blocks =
    errors.length > 0 ? errors : [text.trim() || `${command} ended with exit code ${code} and no message.`];
  return new RunFailure(causeOf(blocks), blocks.join("\n\n"), { logged: text.trim() !== "" });
}

/** Whether the engine turned an apply down before it touched anything. */
export function refusedToStart({ code, stderr }: Exit): boolean {
  const errors = errorBlocks(stripVTControlCharacters(stderr));
  return code === 1 && errors.length > 0 && errors.every((error) => STALE.test(error) || LOCK_NOT_TAKEN.test(error));
}

function errorBlocks(text: string): string[] {
  const blocks = text.split(/^(?=(?:Error|Warning): )/m).filter((block) => block.startsWith("Error: "));
  return [...new Set(blocks.map((block) => block.trim().replaceAll(/\n{3,}/g, "\n\n")))];
}

function causeOf(blocks: readonly string[]): FailureCause {
  if (STALE.test(blocks[0] ?? "")) return "stale";
  // Quoted source lines and addresses are the user's words. The rest is wrapped, so a phrase can span lines.
  const prose = blocks.map((block) => block.replaceAll(/^ +(\d+:|on |with ).*$/gm, "").replaceAll(/\s+/g, " "));
  return prose.every((block) => TRANSIENT.test(block)) ? "transient" : "engine";
}

function lockFailure(error: string, now: number): RunFailure {
  // The `cloud` and `remote` backends name the lock in their message, and then list the attempt's details as the holder's.
  const hosted = /\(lock\s+ID:\s+"([^"]+)"\)/.exec(error)?.[1];
  const details = hosted ? `ID: ${hosted}` : error;
  const info = (name: string): string | undefined => new RegExp(`^\\s*${name}: +(.+)$`, "m").exec(details)?.[1]?.trim();
  const [, day, time, zone] = /^(\S+) ([\d:]+)\S* ([+-]\d{4})/.exec(info("Created") ?? "") ?? [];
  const created = Date.parse(`${day}T${time}${zone}`);
  const when = Number.isNaN(created) ? "at an unknown time" : `${age(now - created)} ago`;
  const lock = engineLock(info("ID") ?? "", info("Who") ?? "", created);
  const message =
    `The state is locked. Lock ${lock.id} was taken by ${lock.who || "an unknown holder"} ${when}. ` +
    "Tostada never breaks a lock by itself: once you are sure that its holder is gone, remove it with `tostada unlock`.";
  return new RunFailure("locked", message, { lock });
}

function age(milliseconds: number): string {
  const minutes = Math.max(0, Math.floor(milliseconds / 60_000));
  if (minutes < 120) return `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / (24 * 60))} days`;
}
