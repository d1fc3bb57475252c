const IN_A_TERMINAL =
  "unlock destroy forget reject pause resume snooze promote sync status layers logs diff runs queue audit validate affected";

const FOR_HELP = "For what a comment can do, write `tostada help`.";

/** The answers to commands that people try in a comment, where they do nothing. They are Markdown. */
export const FOREIGN_COMMANDS: ReadonlyMap<string, string> = new Map([
  ...IN_A_TERMINAL.split(" ").map(
    (verb) => [verb, `This cannot be done in a comment. Run \`tostada ${verb}\` in a terminal. ${FOR_HELP}`] as const,
  ),
  [
    "apply",
    "A merge is what applies a pull request. If a plan then waits for a person, comment `tostada approve` on the merged pull request.",
  ],
  ["import", `To import a resource, add an \`import\` block to the code, and the plan will show it. ${FOR_HELP}`],
  ["state", `To move or forget a resource, add a \`moved\` or \`removed\` block to the code. ${FOR_HELP}`],
]);
