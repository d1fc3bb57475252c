import { expect, it } from "vitest";
import { type Dependency, placeholdersOf } from "../../../src/runner/terragrunt/mocks.ts";

const real = { a: { json: '{"x":1}', type: null, sensitive: false } };
const shallow = { mock_outputs_merge_strategy_with_state: "shallow" };
const deep = { mock_outputs_merge_strategy_with_state: "deep_map_only" };

it.each<[string, Dependency, boolean]>([
  ["real outputs replace mocks", { mock_outputs: { b: 0 } }, false],
  ["a shallow merge fills a gap", { ...shallow, mock_outputs: { b: 0 } }, true],
  ["so does the older setting", { mock_outputs_merge_with_state: true, mock_outputs: { b: 0 } }, true],
  ["a shallow merge does not look inside", { ...shallow, mock_outputs: { a: { y: 0 } } }, false],
  ["a deep merge does", { ...deep, mock_outputs: { a: { y: 0 } } }, true],
  ["a deep merge with no gap", { ...deep, mock_outputs: { a: { x: 0 } } }, false],
  [
    "mocks only for validate",
    { ...shallow, mock_outputs: { b: 0 }, mock_outputs_allowed_terraform_commands: ["validate"] },
    false,
  ],
  ["a disabled dependency's mocks are constants", { enabled: false, mock_outputs: { a: 0 } }, false],
  ["so are those of skipped outputs", { skip: true, mock_outputs: { a: 0 } }, false],
  [
    "unless an apply may not have them",
    { skip: true, mock_outputs: { a: 0 }, mock_outputs_allowed_terraform_commands: ["plan"] },
    true,
  ],
  [
    "skipped outputs that are mocked only to validate",
    { skip: true, mock_outputs_allowed_terraform_commands: ["validate"] },
    false,
  ],
  ["skipped outputs with no mocks", { skip: true, mock_outputs: null }, false],
])("%s", (_, dependency, mocked) => expect(placeholdersOf(dependency, real).length > 0).toBe(mocked));
