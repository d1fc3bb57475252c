/** The console's name for each command that one of its buttons does. */
const BUTTONS: Readonly<Record<string, string>> = {
  approve: "Approve",
  cancel: "Cancel",
  destroy: "Plan its destruction",
  forget: "Forget",
  plan: "Plan again",
  reject: "Reject",
  snooze: "Snooze",
  sync: "Fetch from git",
  unlock: "Unlock",
};

const REWRITES: readonly (readonly [RegExp, string])[] = [
  [/ ?`tostada repositories` lists those that you may view\./g, ""],
  [/ ?`tostada promote --status` lists the stacks\./g, ""],
  [/needs --override (\w+) and a --reason/g, "needs an override of the $1, with a reason"],
  [/^With --force it is done anyway, and those layers wait\./gm, "Change those layers first."],
  [/Read (\w+), and name it with --commit\./g, "Read $1, and comment `tostada plan --commit $1` on the pull request."],
  [/^Send a valid token as .*/g, "Tostada does not accept this token. It may be mistyped, expired or revoked."],
];

/** A command that is to be written as a comment stays, and so does one that no button does. */
const COMMAND = /(?<!\bcomment(?:ing)? )(\b(?:[Rr]un) )?`tostada ([a-z]+)( [^`\n]*)?`/g;

/** The API words its advice for the CLI, and reasons are stored that way. Here it names the console's buttons. */
export function inConsoleWords(text: string): string {
  const rewritten = REWRITES.reduce((so, [pattern, words]) => so.replace(pattern, words), text);
  return rewritten.replace(COMMAND, (whole, run: string | undefined, command: string, rest: string = "") => {
    const hold = / --override (\w+)$/.exec(rest)?.[1];
    const hasOtherFlags = / --(?!(?:override|plan|lock|repository) )/.test(rest);
    if (!Object.hasOwn(BUTTONS, command) || hasOtherFlags) return whole;
    const verb = run ? (run === "Run " ? "Press " : "press ") : "";
    return `${verb}“${BUTTONS[command]}”${hold ? ` and an override of the ${hold}` : ""}`;
  });
}
