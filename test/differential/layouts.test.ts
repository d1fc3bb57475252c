import { delimiter, dirname } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { ENGINE_VERSIONS } from "../../src/adapters/engine-release.ts";
import { installEngine } from "../../src/local/supply-engines.ts";
import { holding, sharedRepository, TAKES_WORD } from "./both-ways.ts";

const ENCRYPTION = `
terraform {
  encryption {
    key_provider "pbkdf2" "key" {
      passphrase = "made-up words for a test only"
      iterations = 200000
    }
    method "aes_gcm" "method" { keys = key_provider.pbkdf2.key }
    state { method = method.aes_gcm.method }
    remote_state_data_sources {
      default { method = method.aes_gcm.method }
    }
  }
}
`;

it("roots that read, follow or share each other give the same plans and states as in a clone", async () => {
  const { commit, states, backend, compareBothWays } = sharedRepository();
  // The machine's own Terraform may be older than const variables.
  const terraform = await installEngine("terraform", ENGINE_VERSIONS.terraform);
  vi.stubEnv("PATH", [dirname(terraform), process.env.PATH].join(delimiter));
  onTestFinished(() => void vi.unstubAllEnvs());
  const read = (name: string) =>
    `data "terraform_remote_state" "${name}" {\n  backend = "local"\n  config = { path = "${states}/${name}.tfstate" }\n}\n`;
  const runs = (command: string) =>
    `resource "terraform_data" "step" {\n  provisioner "local-exec" {\n    command = "${command}"\n  }\n}\n`;
  commit("main", {
    "tostada.yaml": `
layers:
  - match: site
    variants: [dev, prod]
    backendFiles: [$path/env/$variant.backend]
    varFiles: [$path/env/$variant.tfvars]
  - match: const
    engine: terraform
    varFiles: [$path/prod.tfvars]
`,
    "site/main.tf": `terraform {\n  backend "local" {}\n}\n${TAKES_WORD}`,
    "site/env/dev.backend": `path = "${states}/dev.tfstate"\n`,
    "site/env/prod.backend": `path = "${states}/prod.tfstate"\n`,
    "site/env/dev.tfvars": 'word = "dev"\n',
    "site/env/prod.tfvars": 'word = "prod"\n',

    "const/main.tf": `${backend("const")}
variable "size" {
  type  = string
  const = true
}
module "sized" {
  source = "../modules/\${var.size}"
}
${holding("module.sized.word")}`,
    "const/prod.tfvars": 'size = "large"\n',
    "modules/large/main.tf": holding('"large"'),

    "encrypted/main.tf": backend("encrypted") + ENCRYPTION + holding('"hidden"'),
    "reads-encrypted/main.tf":
      backend("reads-encrypted") +
      ENCRYPTION +
      read("encrypted") +
      holding("data.terraform_remote_state.encrypted.outputs.word"),
    "reads-variant/main.tf":
      backend("reads-variant") + read("prod") + holding("data.terraform_remote_state.prod.outputs.word"),

    // Only Terramate's order lets the first of these succeed.
    "app/stack.tm.hcl": 'stack {\n  after = ["../network"]\n}\n',
    "app/main.tf": backend("app") + runs(`test -f ${states}/ready`) + holding('"app"'),
    "network/stack.tm.hcl": "stack {}\n",
    "network/main.tf": backend("network") + runs(`sleep 3; touch ${states}/ready`) + holding('"network"'),
  });

  const variant = (name: string) => ({
    id: `site@${name}`,
    path: "site",
    initArgs: [`-backend-config=env/${name}.backend`],
    args: [`-var-file=env/${name}.tfvars`],
    word: name,
  });
  const early = ["-var-file=prod.tfvars"];
  const found = await compareBothWays([
    variant("dev"),
    variant("prod"),
    { path: "const", program: "terraform", initArgs: early, args: early, word: "large" },
    { path: "encrypted", word: "hidden" },
    { path: "reads-encrypted", word: "hidden" },
    { path: "reads-variant", word: "prod" },
    { path: "network", word: "network" },
    { path: "app", word: "app" },
  ]);
  expect(found).toEqual({});
});
