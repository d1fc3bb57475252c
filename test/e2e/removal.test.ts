import { describe, expect, it } from "vitest";
import { remoteState, sharedStory } from "../support/story.ts";

/** A resource that tells the journal of its end, and of what the engine then knew. */
const mortal = (name: string, input: string, more = "") => `
resource "terraform_data" "${name}" {
  input = ${input}
  provisioner "local-exec" {
    when    = destroy
    command = "echo gone \${self.input} >> $TF_VAR_cloud_dir/journal.log"
  }
  ${more}
}
`;

describe("a removed layer, with real engines", () => {
  const story = sharedStory({ repository: { apply: "auto" } });

  async function post(route: string, body: object): Promise<{ status: number; message?: string }> {
    const { url, apiToken } = story.mode;
    const headers = { authorization: `Bearer ${apiToken}`, "content-type": "application/json" };
    const request = { method: "POST", headers, body: JSON.stringify(body) };
    const response = await fetch(`${url}/api/v1/repositories/infra/${route}`, request);
    await story.idle();
    return { status: response.status, ...((await response.json()) as object) };
  }
  const ask = (layer: string) => post("destructions", { layer });
  async function destroy(layer: string): Promise<void> {
    const done = await story.cli("destroy", layer, "--yes", "--wait");
    expect(done, done.stderr).toMatchObject({ code: 0, stdout: expect.stringContaining("will be destroyed") });
    await story.idle();
    expect(await story.layer(layer)).toBeUndefined();
  }

  it("is destroyed in its own workspace, with its variables and its upstream's outputs", async () => {
    const hook = (stage: string) => `${stage}: ['echo ${stage} $TOSTADA_DESTROY >> $TF_VAR_cloud_dir/journal.log']`;
    await story.push("main", {
      "base/main.tf": `${mortal("base", '"base"')}output "zone" { value = "north" }`,
      "site/main.tf": `variable "size" {}${remoteState("base")}${mortal("site", '"${terraform.workspace}-${var.size}-${data.terraform_remote_state.up.outputs.zone}"')}`,
      "tostada.yaml": `layers:
        - match: site
          workspaces: [a, b]
          variables: { size: big }
          hooks: { ${hook("beforeApply")}, ${hook("afterApply")} }`,
    });
    await story.push("main", {
      site: null,
      "tostada.yaml": null,
      "base/main.tf": mortal("base", '"base"', "lifecycle { prevent_destroy = true }"),
    });
    expect(story.slack().join()).toMatch(/site@a is removed.*tostada destroy site@a.*tostada forget site@a/s);

    const from = story.journal().length;
    await destroy("site@a");
    expect(story.journal().slice(from)).toEqual(["beforeApply true", "gone a-big-north"]);
    expect(story.slack().slice(-2).join()).toMatch(/waits for approval to be destroyed.*was destroyed/s);

    await story.push("main", { base: null });
    expect(await ask("base")).toMatchObject({ status: 409, message: expect.stringContaining("site@b still depend") });
    expect(await post("forgettings", { layer: "site@b" })).toEqual({ status: 200, layers: ["site@b"] });
    await ask("base");
    expect(await story.layer("base")).toMatchObject({
      status: "removed",
      reason: expect.stringMatching(/could not be planned.*lifecycle.prevent_destroy.*restore its directory/s),
    });
    expect(await story.cli("forget", "base", "--yes")).toMatchObject({ code: 0 });
    await story.idle();

    expect([await story.statuses(), story.journal().length]).toEqual([{}, from + 2]);
    expect(Object.keys((await story.mode.dump()).objects).filter((key) => key.includes("kept/"))).toEqual([]);
    expect((await story.cli("audit")).stdout).toMatch(/forget site@b, whose state is at s3:\S+site@b/);
  });

  it("is destroyed as a Terragrunt unit, downstream first, unless the unit forbids it or only a part goes", async () => {
    await story.push("main", {
      "vpc/terragrunt.hcl": "prevent_destroy = true\n",
      "vpc/main.tf": `${mortal("vpc", '"vpc"')}output "id" { value = "vpc-1" }`,
      "db/terragrunt.hcl": `dependency "vpc" { config_path = "../vpc" }\ninputs = { vpc = dependency.vpc.outputs.id }\n`,
      "db/main.tf": `variable "vpc" {}${mortal("one", '"one-${var.vpc}"')}${mortal("two", '"two-${var.vpc}"')}`,
    });
    await story.push("main", { vpc: null, db: null });
    expect(await ask("vpc")).toMatchObject({ status: 409 });

    story.taskEnv.TF_CLI_ARGS_plan = "-target=terraform_data.one";
    await ask("db");
    await post("approvals", { layer: "db", plan: (await story.layer("db")).plan?.id });
    expect(await story.layer("db")).toMatchObject({
      status: "failed",
      reason: expect.stringContaining("still holds terraform_data.two"),
    });
    delete story.taskEnv.TF_CLI_ARGS_plan;
    await destroy("db");

    await ask("vpc");
    expect(await story.layer("vpc")).toMatchObject({
      status: "removed",
      reason: expect.stringMatching(/could not be planned.*protected/s),
    });
    expect(story.journal().slice(-2)).toEqual(["gone one-vpc-1", "gone two-vpc-1"]);
  });
});
