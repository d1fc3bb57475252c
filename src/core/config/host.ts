import { z } from "zod";
import { Duration, seconds } from "./duration.ts";
import { isSafeUrl } from "./safe-url.ts";

/** How often the tick runs, and so how often a repository is polled unless it says otherwise. */
export const TICK_MINUTES = 5;

const HostUrl = z.string().superRefine((text, context) => {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.username || url?.password) {
    context.addIssue("the URL must not hold credentials; the token goes in the repository's secret");
  } else if (!isSafeUrl(text)) {
    context.addIssue("expected an https URL, such as https://github.com/acme/infra");
  }
});

const isPollInterval = (minutes: number): boolean => Number.isInteger(minutes) && minutes <= 60;

export const AllowedRemote = z.strictObject({
  url: HostUrl.describe("A server, an owner on it or one repository, such as `https://github.com/hashicorp`."),
  secret: z
    .string()
    .regex(/^[A-Za-z0-9][\w-]{0,47}$/, "expected up to 48 letters, digits, - or _")
    .optional()
    .describe(
      "A name for its token's secret, which the stack makes. Without it, the host gets `host_token` and any other server gets no token.",
    ),
  insteadOf: z
    .array(z.string().min(1))
    .optional()
    .describe(
      "As in git: an address that starts with one of these gets `url` for that start. With `*`, the one repository at `url` serves every submodule and LFS file.",
    ),
});
export type AllowedRemote = z.output<typeof AllowedRemote>;

/** The part of a repository's entry that says where it is and how Tostada reaches it. */
export const HostSettings = z.strictObject({
  host: z
    .enum(["github", "gitlab", "gitea", "git"])
    .describe("The kind of server. `git` is any other, with no pull requests and no webhooks."),
  url: HostUrl.describe("The repository's https address, which is also its clone URL."),
  apiUrl: HostUrl.optional().describe("The host's API, where it is not at its usual place."),
  app: z
    .strictObject({ id: z.int().positive().describe("The App ID.") })
    .optional()
    .describe("Acts as a GitHub App. The repository's `host_token` then holds the App's private key."),
  allowedRemotes: z
    .array(AllowedRemote)
    .max(50)
    .optional()
    .describe("Where submodules and Git LFS files may come from, beside the host. Any pull request may use these."),
  poll: Duration.pipe(
    z.string().refine((poll) => isPollInterval(seconds(poll) / 60), "expected whole minutes, from 1m to 1h"),
  )
    .optional()
    .meta({
      description: "How often the repository is looked at without a webhook: whole minutes, from `1m` to `1h`.",
      default: `${TICK_MINUTES}m`,
    }),
});
type HostSettings = z.output<typeof HostSettings>;

export function checkHost({ host, url, apiUrl, app }: HostSettings, context: z.RefinementCtx): void {
  const refuse = (key: keyof HostSettings, message: string): void =>
    context.addIssue({ code: "custom", path: [key], message });
  if (app && host !== "github") refuse("app", "only `host: github` has Apps");
  if (apiUrl && host === "git") refuse("apiUrl", "`host: git` uses no API");
  if (host !== "git" && URL.canParse(url) && !/^(\/(?!-\/)[^/]+){2,}\/*$/.test(new URL(url).pathname)) {
    refuse("url", `expected a repository's address, such as ${new URL(url).origin}/acme/infra`);
  }
}

/** The names that `allowedRemotes` gives its secrets. Entries can share one. */
export function remoteSecrets({ allowedRemotes = [] }: Pick<HostSettings, "allowedRemotes">): string[] {
  return [...new Set(allowedRemotes.flatMap(({ secret }) => secret ?? []))];
}

export function pollMinutes({ poll }: Pick<HostSettings, "poll">): number {
  return poll ? seconds(poll) / 60 : TICK_MINUTES;
}

/** The intervals that need a schedule beside the tick's. */
export function ownPollIntervals(repositories: readonly Pick<HostSettings, "poll">[]): number[] {
  return [...new Set(repositories.map(pollMinutes))].filter((minutes) => minutes !== TICK_MINUTES);
}
