import { expect, it } from "vitest";
import { aLayer, inSync } from "../support/layers.ts";
import { reportedPullRequest } from "../support/reported-pull-request.ts";

async function commentOnRename(stateAddress: string): Promise<string> {
  const { layers, setPreview, finishPlan, report, host } = reportedPullRequest(["new", "old"]);
  layers.set("old", inSync(aLayer("old"), { stateAddress: "s3://states/kept" }));
  setPreview("old", { change: "removed", after: undefined, state: "removed" });
  finishPlan("new", { stateAddress, hasChanges: false });
  await report();
  return host.comment;
}

it("says that a renamed layer which keeps its state is moved, and offers no destruction", async () => {
  const comment = await commentOnRename("s3://states/kept");
  expect(comment).toContain("moved from `old` to `new`");
  expect(comment).not.toMatch(/CAUTION|tostada destroy/);
  expect(await commentOnRename("s3://states/other")).toMatch(/`old` is removed.*resources still exist/);
});

it("warns of a plan on another engine than its state's", async () => {
  const { finishPlan, report, host } = reportedPullRequest(["app"]);
  finishPlan("app", { stateEngine: { engine: "terraform", version: "1.15.5" } });
  await report();
  expect(host.comment.replaceAll(/[\\\u200B]/g, "")).toMatch(
    /WARNING[^]*written by Terraform 1.15.5.*with OpenTofu 1.11.5/,
  );
});
