export type Command = "init" | "plan" | "apply";

const LOCK_TIMEOUT = { "lock-timeout": ["30s", /^=(\d{1,5}(ms|s|m|h)){1,3}$/] } as const;
const SWITCH = ["", /^(=true|=false)?$/] as const;
const OF_A_RUN = {
  ...LOCK_TIMEOUT,
  parallelism: ["10", /^=[1-9]\d{0,3}$/],
  "compact-warnings": SWITCH,
  concise: SWITCH,
  "consolidate-warnings": SWITCH,
  "consolidate-errors": SWITCH,
  deprecation: ["module:local", /^=module:(all|local|none)$/],
} as const;

/** By flag: an example of its value, and what may follow its name. A flag that an engine adds later is refused. */
const ALLOWED: Readonly<Record<Command, Readonly<Record<string, readonly [string, RegExp]>>>> = {
  init: { ...LOCK_TIMEOUT, lockfile: ["readonly", /^=readonly$/], reconfigure: SWITCH },
  plan: OF_A_RUN,
  apply: OF_A_RUN,
};

const REASONS: readonly (readonly [RegExp, string])[] = [
  [
    /^((target|exclude)(-file)?|allow-deferral)$/,
    'a partial plan would let the layer count as "in sync" while it is not',
  ],
  [/^(replace|invoke)$/, "it would act again in every plan, so the layer would never be in sync"],
  [/^(refresh|refresh-only)$/, "each plan must compare the code with what really exists, or drift goes unseen"],
  [/^destroy$/, "to destroy resources, remove them from the code"],
  [/^generate-config-out$/, "the code that it writes would not be in the repository; generate it once and commit it"],
  [/^upgrade$/, "the committed lock file decides the providers; upgrade it and commit it"],
  [/^(var|var-file)$/, "use `variables` or `varFiles`"],
  [/^backend-config$/, "use `backend` or `backendFiles`"],
  [/^(state|state-out)$/, "Tostada looks after the state; name its place in the backend's settings"],
  [/^(backup|backend|migrate-state|force-copy|lock)$/, "Tostada looks after the state and its lock"],
  [/^(out|chdir|auto-approve|input|json|no-color|detailed-exitcode)$/, "Tostada decides this itself"],
  [/^show-sensitive$/, "it would print sensitive values"],
];

/** Why `tostada.yaml` may not add this argument, if it may not. */
export function whyRefused(command: Command, arg: string): string | undefined {
  const [, name, rest = ""] = /^--?([a-z][a-z-]{0,40})(.*)$/s.exec(arg) ?? [];
  if (name === undefined) return "expected one flag with its value, such as -lock-timeout=30s";
  const allowed = ALLOWED[command];
  const [example, pattern] = (Object.hasOwn(allowed, name) && allowed[name]) || [];
  if (pattern) return pattern.test(rest) ? undefined : `expected a form such as -${name}${example && `=${example}`}`;
  const reason = reasonAgainst(name);
  return `-${name} is not allowed: ${reason ?? `${command} takes only -${Object.keys(allowed).join(", -")}`}`;
}

export function reasonAgainst(flag: string): string | undefined {
  return REASONS.find(([names]) => names.test(flag))?.[1];
}
