import { apiApp } from "../../lambdas/api/app.ts";
import { reportPullRequest } from "../../src/actions/report/report.ts";
import { type Actor, OPERATOR } from "../../src/core/access/authorise.ts";
import type { PlanFacts, RunResult } from "../../src/core/runs/run.ts";
import { commandedApi } from "./commanded-api.ts";
import { facts } from "./layers.ts";

export const STAGING_VIEWER: Actor = {
  name: "viewer",
  via: "api",
  grants: [{ rights: ["view"], layers: "staging/**" }],
};

/** A plan that does this to these addresses. */
export const doing = (action: "create" | "delete", ...addresses: string[]): Partial<PlanFacts> => ({
  counts: { ...facts({ hasChanges: false }).counts, [action]: addresses.length },
  changes: addresses.map((address) => ({ address, action })),
});
export const NO_CHANGES = { hasChanges: false };

/** Pull requests through the real sync, dispatch, record, report and API. The test says how each run ends. */
export async function mergeStory(ids: string[], files: Record<string, string> = {}) {
  const rig = await commandedApi(ids, files);
  const { ports, host, look, decide } = rig;
  const comments = new Map<number, string>();
  const reporting = {
    ...ports,
    connect: async () => ({
      host: {
        putComment: async (number: number, { body }: { body: string }) => (comments.set(number, body), "1"),
        setStatus: async () => {},
      },
    }),
  };

  const app = (actor: Actor) =>
    apiApp({ ...ports, archives: {} as never, downloader: {} as never } as never, async () => actor);
  async function call(path: string, body?: object, actor = OPERATOR): Promise<any> {
    const headers = { authorization: "Bearer any", "content-type": "application/json" };
    const init = { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) };
    return (await app(actor).request(`/api/v1${path}`, init)).json();
  }
  const layer = (id: string) => call(`/repositories/infra/layer?id=${encodeURIComponent(id)}`);
  async function finish(id: string, result: RunResult) {
    const run = await rig.end(id, result);
    await decide();
    return run;
  }
  async function approve(id: string) {
    const answer = await call("/repositories/infra/approvals", { layer: id, plan: (await layer(id)).plan?.id });
    if (answer.message) throw new Error(answer.message);
    await decide();
  }

  await rig.rest(Object.fromEntries(ids.map((id) => [id, NO_CHANGES])));
  return {
    ...rig,
    app,
    call,
    layer,
    finish,
    approve,
    /** Opens a pull request, and ends its plans with these. */
    async open(edits: Record<string, string>, plans: Record<string, Partial<PlanFacts>>) {
      const { number } = await rig.propose(edits);
      await look(number);
      for (const [id, plan] of Object.entries(plans)) {
        await rig.planned(id, plan, number);
        await decide();
      }
      return number;
    },
    /** Merges it, and ends the branch's plans with these. */
    async merge(number: number, plans: Record<string, Partial<PlanFacts>>) {
      rig.repo.git("checkout", "--detach");
      await host.mergePullRequest(number);
      await look();
      await rig.rest(plans);
    },
    /** Approves the waiting plan, and ends its apply so. */
    async apply(id: string, result: RunResult) {
      await approve(id);
      return finish(id, result);
    },
    async comment(number: number) {
      await reportPullRequest(reporting as never, { id: "", repository: "infra", number });
      return comments.get(number) ?? "";
    },
    page: (number: number, actor?: Actor) => call(`/repositories/infra/pull-requests/${number}`, undefined, actor),
  };
}
