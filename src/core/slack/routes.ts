import { matchesLayer } from "../config/layer-glob.ts";
import { secretNames } from "../config/secret-names.ts";
import type { Slack, SlackRoute } from "../config/slack.ts";
import type { Notice, NoticeKind } from "../events.ts";

/** A channel that the bot posts in, or an incoming webhook, which has no name if it is the only one. */
export type Destination =
  | { readonly id: string; readonly by: "bot"; readonly channel: string }
  | { readonly id: string; readonly by: "webhook"; readonly name: string | undefined };

function destinationOf(slack: Slack, { webhook: name, channel = slack.channel }: SlackRoute): Destination {
  if (name === undefined && channel !== undefined) return { id: `channel ${channel}`, by: "bot", channel };
  return { id: name === undefined ? "webhook" : `webhook ${name}`, by: "webhook", name };
}

export function destinationsOf(slack: Slack, routes: readonly SlackRoute[] = slack.routes): Destination[] {
  const all = routes.map((route) => destinationOf(slack, route));
  return [...new Map(all.map((destination) => [destination.id, destination])).values()];
}

/** Every route that matches counts, and a place that two of them name is told once. */
export function destinationsFor(slack: Slack, notice: Pick<Notice, "kind" | "repository" | "layer">): Destination[] {
  const layer = { id: notice.layer, path: pathOf(notice.layer) };
  const matches = ({ repositories, layers, events = slack.events }: SlackRoute): boolean =>
    events.includes(notice.kind) &&
    (repositories?.includes(notice.repository) ?? true) &&
    (notice.layer === "" || (layers?.some((glob) => matchesLayer(glob, layer)) ?? true));
  return destinationsOf(slack, slack.routes.filter(matches));
}

export function routedKinds(slack: Slack): NoticeKind[] {
  return [...new Set(slack.routes.flatMap(({ events = slack.events }) => events))];
}

/** A layer's id without its workspace. */
export function pathOf(id: string): string {
  return id.replace(/(?<=[^/])@[^/@]+$/, "");
}

export interface SlackSecret {
  readonly id: string;
  readonly name: string;
  readonly holds: string;
}

/** Those that posting needs. Each is billed, so none is made that no route uses. */
function postingSecrets(slack: Slack, prefix: string): SlackSecret[] {
  const destinations = destinationsOf(slack);
  const webhooks = destinations
    .filter((destination) => destination.by === "webhook")
    .map(({ name }) => ({
      id: name === undefined ? "SlackWebhook" : `SlackWebhook-${name}`,
      name: secretNames.slackWebhook(prefix, name),
      holds: "the URL of a Slack incoming webhook",
    }));
  const token = { id: "SlackBotToken", name: secretNames.slackBotToken(prefix), holds: "the Slack app's bot token" };
  return destinations.some(({ by }) => by === "bot") ? [...webhooks, token] : webhooks;
}

export function slackSecrets(slack: Slack | undefined, prefix: string): SlackSecret[] {
  if (!slack) return [];
  const name = secretNames.slackSigningSecret(prefix);
  const signing = slack.users ? [{ id: "SlackSigning", name, holds: "the Slack app's signing secret" }] : [];
  return [...postingSecrets(slack, prefix), ...signing];
}
