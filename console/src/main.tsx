import "@mantine/core/styles.css";
import "@mantine/notifications/styles.css";
import "./shell/theme.css";
import { MantineProvider } from "@mantine/core";
import { Notifications } from "@mantine/notifications";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { prefetch, queryClient } from "./api/queries.ts";
import { Shell } from "./shell/shell.tsx";
import { countDoubleClicksOnce } from "./shell/single-clicks.ts";
import { theme, variables } from "./shell/theme.ts";
import { finishSignIn } from "./sign-in/flow.ts";
import { session } from "./sign-in/session.ts";
import { SignedIn } from "./sign-in/signed-in.tsx";

countDoubleClicksOnce();

void finishSignIn().then(() => {
  addEventListener("hashchange", finishSignIn);
  if (session.token()) prefetch(["/", "/layers"].includes(location.pathname) ? "/statuses" : undefined);

  createRoot(document.getElementById("root") ?? document.body).render(
    <MantineProvider theme={theme} cssVariablesResolver={variables} defaultColorScheme="auto">
      <Notifications />
      <QueryClientProvider client={queryClient}>
        <SignedIn>
          <Shell />
        </SignedIn>
      </QueryClientProvider>
    </MantineProvider>,
  );
});
