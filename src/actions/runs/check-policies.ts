import { type FailedCheck, type Finding, MAX_FINDING_LENGTH, MAX_FINDINGS } from "../../core/checks/check.ts";
import type { Policy } from "../../core/config/policy.ts";
import { parseForMarks, sensitivePlanValues } from "../../core/masking/marked-values.ts";
import { Masker } from "../../core/masking/masker.ts";
import type { PlanSummary } from "../../core/plans/summary.ts";
import { builtInFindings } from "../../core/policies/built-in-rules.ts";
import { onlyWarns, regoFindings } from "../../core/policies/rego-findings.ts";
import { clip } from "../../core/reports/clip.ts";
import type { Run } from "../../core/runs/run.ts";
import type { Ports } from "../ports.ts";

/** For all of a plan's Rego together, well within the judge's own time. */
const REGO_TIME_MS = 120_000;

type Found = Pick<FailedCheck, "name" | "effect" | "findings">;

/** The policies that the plan fails. One that cannot be evaluated blocks, whatever it would have done. */
export function checkPolicies(
  { rego, now }: Ports<"rego" | "now">,
  policies: readonly Policy[],
  run: Run,
  { json, summary, secrets }: { json: string; summary: PlanSummary; secrets: readonly string[] },
): FailedCheck[] {
  let parsed: unknown;
  const plan = (): unknown => (parsed ??= parseForMarks(json));
  const { repository, layer, pullRequest = null } = run.target;
  const { path, workspace = "default", variant = "default" } = run.definition;
  const tostada = {
    repository,
    layer,
    path,
    workspace,
    variant,
    profile: run.profile,
    pull_request: pullRequest,
    destroy: run.destroy !== undefined,
  };
  const deadline = now() + REGO_TIME_MS;

  const evaluate = (policy: Policy): Found[] => {
    const { name, onFailure } = policy;
    const results = policy.rego === undefined ? [] : rego(policy.rego, json, { tostada }, deadline - now());
    const fromRego = (warns: boolean): Finding[] =>
      results.filter(({ rule }) => onlyWarns(rule) === warns).flatMap(({ rule, value }) => regoFindings(rule, value));
    const failures = [...builtInFindings(policy, summary, plan, run.definition.hooks), ...fromRego(false)];
    const warnings = fromRego(true);
    if (onFailure === "warn") return [{ name, effect: "warn", findings: [...failures, ...warnings] }];
    return [
      { name, effect: onFailure, findings: failures },
      { name, effect: "warn", findings: warnings },
    ];
  };
  const failed = policies
    .flatMap((policy): Found[] => {
      try {
        return evaluate(policy);
      } catch (error) {
        const message = `It could not be evaluated: ${describeFault(error)}`;
        return [{ name: policy.name, effect: "block", findings: [{ message }] }];
      }
    })
    .filter(({ findings }) => findings.length > 0);
  if (failed.length === 0) return [];

  // A policy sees sensitive values, or marking one would hide it from the policy. Its messages may quote them.
  const masker = new Masker();
  masker.addSensitive([...sensitivePlanValues(plan()), ...secrets]);
  return failed.map(({ findings, ...check }) => ({
    ...check,
    kind: "policy",
    findings: findings.slice(0, MAX_FINDINGS).map(({ rule, message }) => ({
      rule: rule && clip(rule, 200),
      message: clip(masker.mask(message), MAX_FINDING_LENGTH),
    })),
    more: Math.max(0, findings.length - MAX_FINDINGS),
  }));
}

/** The Rego runtime also throws strings and plain objects. */
function describeFault(error: unknown): string {
  if (typeof error !== "object" || error === null || !("message" in error)) return String(error);
  return "issues" in error ? "the plan's JSON is not as `show -json` writes it." : String(error.message);
}
