import { AppShell, Box, Burger, Group, NavLink, ScrollArea, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { type ReactNode, useEffect, useRef } from "react";
import { Link, useLocation, useSearch } from "wouter";
import { Dialogs } from "../parts/dialog.tsx";
import { useMe } from "../sign-in/me.ts";
import { useMay } from "../sign-in/use-may.ts";
import { Account } from "./account.tsx";
import { FaultBoundary } from "./fault-boundary.tsx";
import logo from "./logo.svg";
import { MENU, Routes } from "./routes.tsx";

export function Shell(): ReactNode {
  const [isMenuOpen, menu] = useDisclosure();
  const may = useMay();
  // The audit log is for those who administer a repository as a whole.
  const rights = useMe().rights.filter((right) => right !== "administer" || may.repositories(right).length > 0);
  const [path] = useLocation();
  const query = new URLSearchParams(useSearch());
  const page = path === "/layer" ? `${path} ${query.get("repository")} ${query.get("id")}` : path;
  const main = useRef<HTMLElement>(null);
  const shown = useRef(page);
  useEffect(() => {
    if (shown.current === page) return;
    shown.current = page;
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [page]);

  return (
    <AppShell
      header={{ height: 52 }}
      navbar={{ width: 200, breakpoint: "sm", collapsed: { mobile: !isMenuOpen } }}
      padding={{ base: "sm", sm: "lg" }}
      style={{ "--app-shell-border-color": "var(--line)" }}
    >
      <AppShell.Header>
        <button type="button" className="skip-link panel" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <Group h="100%" px="md" gap="xs" wrap="nowrap">
          <Burger
            opened={isMenuOpen}
            onClick={menu.toggle}
            hiddenFrom="sm"
            size="sm"
            aria-label="Menu"
            aria-expanded={isMenuOpen}
          />
          <img src={logo} alt="" width={26} height={26} />
          <Text fw={700} size="lg" mr="auto">
            Tostada
          </Text>
          <Account />
        </Group>
      </AppShell.Header>
      <AppShell.Navbar p="xs" visibleFrom={isMenuOpen ? undefined : "sm"}>
        <AppShell.Section component={ScrollArea}>
          {MENU.filter(({ right }) => !right || rights.includes(right)).map(({ href, label, icon: Sign }) => {
            const isHere = href === "/" ? path === "/" : path.startsWith(href.replace(/s$/, ""));
            return (
              <NavLink
                key={href}
                component={Link}
                href={href}
                label={label}
                leftSection={<Sign size={18} stroke={1.7} aria-hidden />}
                aria-current={isHere ? "page" : undefined}
                onClick={menu.close}
                fw={isHere ? 600 : 450}
                bdrs="md"
              />
            );
          })}
        </AppShell.Section>
      </AppShell.Navbar>
      <AppShell.Main ref={main} tabIndex={-1}>
        <Box maw={1440} mx="auto">
          <FaultBoundary key={page}>
            <Dialogs>
              <Routes />
            </Dialogs>
          </FaultBoundary>
        </Box>
      </AppShell.Main>
    </AppShell>
  );
}
