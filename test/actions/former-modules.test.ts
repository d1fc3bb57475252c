import { expect, it } from "vitest";
import { STARTING_RULE } from "../../src/core/config/access.ts";
import { calls } from "../support/discovered.ts";
import { hostedPorts, ROOT_MODULE } from "../support/hosted-ports.ts";

const CODE = 'resource "terraform_data" "queue" {}\n';

async function setUp(files: Record<string, string>) {
  const hosted = await hostedPorts(files, { apply: "auto" }, { access: [STARTING_RULE] });
  await hosted.look();
  const layersAfter = async (edits: Record<string, string>) => {
    hosted.repo.commit("main", edits);
    await hosted.look();
    const layers = await hosted.ports.table.layers.list({ repository: "infra", layer: "" });
    return layers.filter(({ removed }) => !removed).map(({ definition }) => definition.id);
  };
  return { ...hosted, layersAfter };
}

it("keeps a module that has lost its last caller a module, until it has a backend or an exact match", async () => {
  const { propose, look, previews, layersAfter } = await setUp({
    "app/main.tf": ROOT_MODULE + calls("../lib/queue"),
    "web/main.tf": ROOT_MODULE + calls("../lib/topic"),
    "lib/queue/main.tf": CODE,
    "lib/topic/main.tf": CODE,
  });
  const dropped = { "app/main.tf": ROOT_MODULE, "web/main.tf": ROOT_MODULE };
  const { number } = await propose(dropped);
  await look(number);
  expect((await previews(number)).map(({ definition }) => definition.id)).toEqual(["app", "web"]);
  expect(await layersAfter(dropped)).toEqual(["app", "web"]);
  const edits = { "lib/queue/terraform.tfvars": "", "tostada.yaml": 'layers: [{ match: "lib/*", engine: opentofu }]' };
  expect(await layersAfter(edits)).toEqual(["app", "web"]);
  const chosen = { "lib/queue/backend.tf": ROOT_MODULE, "tostada.yaml": "layers: [{ match: lib/topic }]" };
  expect(await layersAfter(chosen)).toEqual(["app", "lib/queue", "lib/topic", "web"]);
});

it("brings a layer back when the commit that called it is reverted", async () => {
  const { layersAfter } = await setUp({ "app/main.tf": ROOT_MODULE, "queue/main.tf": CODE });
  expect(await layersAfter({ "app/main.tf": ROOT_MODULE + calls("../queue") })).toEqual(["app"]);
  expect(await layersAfter({ "app/main.tf": ROOT_MODULE })).toEqual(["app", "queue"]);
});
