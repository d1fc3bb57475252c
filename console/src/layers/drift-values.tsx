import type { ReactNode } from "react";
import type { ApiPlan } from "../../../src/core/runs/api-schemas.ts";
import { usePages } from "../api/queries.ts";
import { useParameter } from "../parts/filters.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { LongList } from "../parts/long-list.tsx";
import { Panel } from "../parts/page.tsx";
import { Toned } from "../runs/toned.tsx";

/** The values behind a drift, from the plan that found it. Sensitive ones are masked there. */
export function DriftValues({ run }: { run: string }): ReactNode {
  const [tab] = useParameter("tab");
  return tab === "drift" && <Values run={run} />;
}

const keyOf = ({ key }: { key: string }): string => key;

function Values({ run }: { run: string }): ReactNode {
  const plan = usePages<ApiPlan, "resources">(`/runs/${encodeURIComponent(run)}/plan`, "resources", {
    all: true,
    every: false,
  });
  return (
    <Loaded from={plan} rows={2}>
      {(resources) => (
        <Panel title="The values: as they are → as the code has them">
          <LongList
            items={[...resources.map(({ diff }) => diff), plan.first?.outputs]
              .filter((text) => text !== undefined && text !== "")
              .map((text = "", at) => ({ key: String(at), text }))}
            keyOf={keyOf}
            rowHeight={120}
          >
            {({ text }) => <Toned text={text} />}
          </LongList>
        </Panel>
      )}
    </Loaded>
  );
}
