import { describe, expect, it } from "vitest";
import { answerPress } from "../../../src/actions/slack/answer-press.ts";
import { receivePress } from "../../../src/actions/slack/receive-press.ts";
import type { Layer } from "../../../src/core/scheduling/layer.ts";
import { stopped } from "../../../src/core/scheduling/seen.ts";
import type { Press, SlackRequest } from "../../../src/core/slack/press.ts";
import { aWorld, checked, decide, planned } from "../../support/layers.ts";
import { slackPorts } from "../../support/slack-ports.ts";

const KEY = { repository: "infra", layer: "app" };
const world = aWorld({ apply: "manual" });

/** The layer `app` waits for approval, and Slack has its message. Only alice is in the team that may approve. */
async function waitingPlan(settings: object = { channel: "#infra" }) {
  const users = { UALICE: "alice", UBOB: { "example.com": "bob" }, UELSE: {} };
  const rig = await slackPorts(
    { ...settings, users },
    { access: [{ who: ["team:acme/ops"], rights: ["approve", "create"] }] },
    { apply: "manual" },
  );
  const { slack, config } = rig;
  const host = {
    permission: async () => "write" as const,
    isMember: async (_: string, login: string) => login === "alice",
  };
  const ports = { ...rig.ports, connect: async () => ({ host }) };
  const store = (layer: Layer) => ports.table.layers.put(KEY, layer);
  const { item } = decide(planned(undefined, {}, world), world);
  await store(item);
  await rig.tell(...item.notices);
  const message = slack.messages[0]!;

  const queued: Press[] = [];
  const queue = { send: async (_: string, body: object) => void queued.push(body as Press) };
  const request = (label: string, user: string): SlackRequest => {
    const { headers, body } = slack.press(message, label, user);
    return {
      timestamp: headers["x-slack-request-timestamp"],
      signature: headers["x-slack-signature"],
      body: Buffer.from(body),
    };
  };
  const receive = async (sent: SlackRequest, apiUrl = config.apiUrl) =>
    (await receivePress({ queue, now: ports.now, signingSecret: async () => slack.signingSecret }, { apiUrl }, sent))
      .status;
  return {
    ...rig,
    ports,
    host,
    item,
    store,
    queued,
    request,
    receive,
    async press(label: string, user: string, waits = 0) {
      expect(await receive(request(label, user))).toBe(200);
      rig.pass(waits);
      await answerPress(ports, queued.pop()!);
    },
    layer: async () => (await ports.table.layers.get(KEY))!,
    audit: () => ports.table.audit.list({ month: "2026-01", entry: "" }),
  };
}

describe("a press", () => {
  it.each([
    ["the bot", { channel: "#infra" }],
    ["a webhook", {}],
  ])("on a message of %s approves that plan, is audited, and replaces the buttons", async (_, mode) => {
    const { press, layer, item, audit, texts, slack } = await waitingPlan(mode);
    await press("Approve", "UALICE");
    const { runId } = item.plan!;
    expect((await layer()).approval).toMatchObject({ by: "alice", plan: { runId } });
    expect(await audit()).toMatchObject([
      { actor: "alice", via: "slack", allowed: true, request: `approve plan ${runId} of app` },
    ]);
    expect(texts()).toEqual([
      expect.stringMatching(/app was approved\n.*mode is manual.\n1 to update\nalice approved plan run-\d+\.\ninfra/),
    ]);
    expect(slack.whispers).toEqual([]);
  });

  it("does not overrule a cancel that its message does not show", async () => {
    const { press, layer, store, item, slack } = await waitingPlan();
    await store({ ...stopped(item, "cancel", "carol", 1), cancelledBy: "carol" });
    await press("Approve", "UALICE");
    expect(slack.whispers[0]!.text).toContain("carol cancelled its work");
    expect((await layer()).approval).toBeUndefined();
  });

  it("rejects, and an Approve button that is still about does not undo it", async () => {
    const { press, layer, texts, slack } = await waitingPlan();
    await press("Reject", "UALICE");
    expect(texts()).toEqual([expect.stringContaining("alice rejected plan")]);
    await press("Approve", "UALICE");
    expect(slack.whispers[0]!.text).toMatch(/^alice rejected that plan/);
    expect(decide(await layer(), world).item).toMatchObject({
      status: "blocked",
      reason: expect.stringMatching(/^alice rejected its plan/),
    });
  });

  it.each([
    ["Approve", "UBOB", "bob", /^bob lacks the right "approve" on app/],
    ["Reject", "UBOB", "bob", /^bob lacks the right "approve" on app/],
    ["Approve", "UNEW", "slack:UNEW", /who UNEW is on example.com.*slack.users/],
    ["Reject", "UELSE", "slack:UELSE", /who UELSE is on example.com/],
  ])("of %s by %s changes nothing, and tells them alone what is missing", async (label, user, actor, why) => {
    const { press, layer, audit, texts, slack } = await waitingPlan();
    const before = await layer();
    await press(label, user);
    expect(await layer()).toEqual(before);
    expect(slack.whispers).toMatchObject([{ user, text: expect.stringMatching(why) }]);
    expect(texts()).toEqual([expect.stringContaining("[Approve] [Reject]")]);
    expect(await audit()).toMatchObject([{ actor, via: "slack", allowed: false }]);
  });

  it.each(["Approve", "Reject"])("of %s for a plan that has been replaced decides nothing", async (label) => {
    const { press, layer, item, store, slack } = await waitingPlan();
    await store(decide(planned(checked(item), {}, world), world).item);
    const before = await layer();
    await press(label, "UALICE");
    expect(await layer()).toEqual(before);
    expect(slack.whispers[0]!.text).toContain(`is now ${before.plan!.runId}`);
    expect(slack.press(slack.messages[0]!, label, "UALICE").body).not.toMatch(new RegExp(`${item.plan!.runId}\\b`));
  });

  it("decides nothing while the host cannot say who may, or after a long wait in the queue", async () => {
    const { press, layer, host, slack } = await waitingPlan();
    await press("Approve", "UALICE", 301);
    host.isMember = () => Promise.reject(new Error("502"));
    await press("Approve", "UALICE");
    expect(slack.whispers.map(({ text }) => text)).toEqual([
      expect.stringMatching(/too late/),
      expect.stringMatching(/host may be down/),
    ]);
    expect((await layer()).approval).toBeUndefined();
  });

  it("stands though Slack does not take the answer", async () => {
    const { press, layer, slack } = await waitingPlan();
    slack.refuseNext(503);
    await press("Approve", "UALICE");
    expect((await layer()).approval?.by).toBe("alice");
  });
});

it("queues only a request that is signed, fresh, and to be answered at Slack", async () => {
  const { request, receive, queued, pass } = await waitingPlan();
  const good = request("Approve", "UBOB");
  expect([
    await receive({ ...good, body: Buffer.from(`${good.body}`.replace("UBOB", "UALICE")) }),
    await receive({ ...good, timestamp: `${Number(good.timestamp) + 1}` }),
    await receive({ ...good, signature: undefined }),
    await receive({ ...good, timestamp: undefined }),
    await receive(good, "https://slack.example.invalid/api/"),
  ]).toEqual([401, 401, 401, 401, 400]);
  pass(301);
  expect([await receive(good), queued]).toEqual([401, []]);
  pass(-2);
  expect([await receive(good), queued.length]).toEqual([200, 1]);
});
