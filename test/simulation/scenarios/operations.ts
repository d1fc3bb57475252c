import { OPERATOR } from "../../../src/core/access/authorise.ts";
import { Hold } from "../../../src/core/scheduling/layer.ts";
import { COLLEAGUE } from "../people.ts";
import type { Random } from "../random.ts";
import { MINUTE, SECOND } from "../scheduler.ts";
import type { Simulation } from "../simulate.ts";
import { edited, layersIn } from "../toy/code.ts";

type Operation = (simulation: Simulation, random: Random) => unknown;

const onOpen =
  (act: (simulation: Simulation, pull: Simulation["system"]["host"]["open"][number]) => void): Operation =>
  (simulation, random) => {
    const pull = random.pick(simulation.system.host.open);
    if (pull) act(simulation, pull);
  };

/** While an Approve dialog is open, a colleague may stop that very plan. */
async function approveLate({ people, system }: Simulation, random: Random): Promise<void> {
  const layer = random.pick((await people.layers()).filter(({ status, removed }) => status === "pending" && !removed));
  if (!layer) return;
  const dialog = await people.look(layer.definition.id);
  if (random.chance(0.7)) await people.stop(layer.definition.id, random.pick(["reject", "reject", "cancel"] as const));
  await system.scheduler.sleep(random.between(0, MINUTE));
  await dialog.approve();
}

/** While a Cancel dialog is open, the layer's apply may begin. */
async function cancelLate({ people, system }: Simulation, random: Random): Promise<void> {
  const layer = random.pick((await people.layers()).filter(({ status, removed }) => status !== "in-sync" && !removed));
  if (!layer) return;
  const dialog = await people.look(layer.definition.id);
  if (random.chance(0.5)) await people.approve(layer);
  await system.scheduler.sleep(random.between(0, MINUTE));
  await dialog.cancel();
}

/** What people do, and how often. */
const OPERATIONS: [weight: number, Operation][] = [
  [5, ({ people, system }) => people.propose(people.author.anyChange(system.host.head.files))],
  [2, onOpen(({ people }, pull) => people.update(pull, people.author.anyChange(edited(pull.base, pull.edits))))],
  [5, onOpen(({ people }, pull) => people.setState(pull, "merged"))],
  [1, onOpen(({ people }, pull) => people.setState(pull, "closed"))],
  [3, ({ people, system }) => people.push(people.author.anyChange(system.host.head.files))],
  [2, ({ people }) => people.revert()],
  [1, ({ people }) => people.changeByHand()],
  [1, ({ people }) => people.pause()],
  [1, ({ people }) => people.pause(COLLEAGUE)],
  [2, ({ people }) => people.resume(OPERATOR.name)],
  [3, ({ people }) => people.resume()],
  [2, approveLate],
  [2, cancelLate],
  [
    2,
    ({ people, system: { host } }, random) =>
      people.cancel(
        random.pick(["**", ...layersIn(host.head.files).keys()]),
        random.pick([undefined, random.pick(host.open)?.number]),
      ),
  ],
  [
    1,
    ({ people, system }, random) => {
      const paths = [...layersIn(system.host.head.files).keys()].map((id) => `${id}/broken.tf`);
      people.breakForAWhile(random.pick(["tostada.yaml", ...paths]), "broken: {", random.between(0, 4 * MINUTE));
    },
  ],
  [
    1,
    ({ people, system }, random) =>
      people.requestPlans(random.pick(["**", ...layersIn(system.host.head.files).keys()])),
  ],
  [
    1,
    ({ people, system }, random) => {
      const pull = random.pick(system.host.pullRequests.filter(({ state }) => state !== "open"));
      if (pull?.state === "closed") return people.setState(pull, "open");
      return pull && people.approveAllOf(pull);
    },
  ],
  [
    3,
    async ({ people }, random) => {
      const layer = random.pick((await people.layers()).filter(({ plan, status }) => plan && status !== "in-sync"));
      if (layer) await people.approve(layer);
    },
  ],
];

export const LONGEST_SNOOZE = 20 * MINUTE;

/** What they do about the operator's rules. */
const ABOUT_RULES: typeof OPERATIONS = [
  [
    5,
    async ({ people }, random) => {
      const layer = random.pick((await people.layers()).filter(({ status }) => status === "pending"));
      if (layer)
        await people.approve(
          layer,
          Hold.options.filter(() => random.chance(0.6)),
        );
    },
  ],
  [
    2,
    ({ people, system: { host } }, random) =>
      people.requestPlans(random.pick(["**", ...layersIn(host.head.files).keys()]), {
        pullRequest: random.pick(host.open)?.number,
        overrideReason: random.pick([undefined, "an outage"]),
      }),
  ],
  [
    2,
    async ({ people }, random) => {
      people.changeByHand();
      await people.snooze("**", random.pick([0, 60, LONGEST_SNOOZE / SECOND]));
      await people.requestPlans("**");
    },
  ],
  [
    3,
    async ({ people, system: { scheduler } }, random) => {
      const layers = await people.layers();
      const layer = layers.find(({ lock }) => lock) ?? random.pick(layers);
      if (!layer) return;
      await people.unlock(layer);
      if (random.chance(0.7)) return;
      await scheduler.sleep(random.between(0, 30 * SECOND));
      await people.cancel(layer.definition.id, undefined);
    },
  ],
];

const weighted = (operations: typeof OPERATIONS): Operation[] =>
  operations.flatMap(([weight, operation]) => Array.from({ length: weight }, () => operation));
export const EVERYDAY = weighted(OPERATIONS);
export const UNDER_RULES = weighted([...OPERATIONS, ...ABOUT_RULES]);
