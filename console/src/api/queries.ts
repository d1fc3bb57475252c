import {
  infiniteQueryOptions,
  QueryClient,
  useInfiniteQuery,
  useQuery,
  type UseQueryResult,
} from "@tanstack/react-query";
import { useEffect, useMemo } from "react";
import { session } from "../sign-in/session.ts";
import { api, type Query, RequestError } from "./request.ts";

export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      retry: (failures, error) => failures < 2 && error instanceof RequestError && error.isPassing,
      // Loopback works while the browser takes itself to be offline.
      networkMode: "always",
    },
    mutations: { networkMode: "always" },
  },
});

// Nothing that one person loaded is shown to the next.
let owner = session.token();
session.subscribe(() => {
  if (owner !== session.token()) queryClient.clear();
  owner = session.token();
});

/** How often to ask again while the tab is in view. */
export const POLL = { busy: 2000, calm: 10_000 };

export interface Loading<T> {
  readonly data: T | undefined;
  readonly error: Error | null;
  refetch(): unknown;
}

export function useGet<T>(
  route: string,
  query: Query = {},
  every: (data: T | undefined) => number | false = () => POLL.calm,
): UseQueryResult<T> {
  return useQuery({
    queryKey: [route, query],
    queryFn: ({ signal }) => api.get<T>(route, query, signal),
    refetchInterval: ({ state }) => every(state.data),
  });
}

export interface Pages<Page, Item> extends Loading<Item[]> {
  readonly first: Page | undefined;
  readonly hasMore: boolean;
  readonly isLoadingMore: boolean;
  more(): void;
}

interface PageOptions<Item> {
  readonly query?: Query;
  /** Goes on to the last page, showing each as it comes. */
  readonly all?: boolean;
  /** `false` for what never changes. */
  readonly every?: ((items: Item[]) => number) | false;
  readonly enabled?: boolean;
}

type ItemOf<List> = List extends readonly (infer Item)[] ? Item : never;

const pagesOf = <Page extends { next?: string | undefined }>(route: string, query: Query) =>
  infiniteQueryOptions({
    queryKey: [route, query, "pages"],
    queryFn: ({ pageParam, signal }) => api.get<Page>(route, { ...query, cursor: pageParam }, signal),
    initialPageParam: "",
    getNextPageParam: ({ next }) => next,
  });

/** Starts what the first page will ask for, so that it comes while React starts. */
export function prefetch(pagedRoute: string | undefined): void {
  void queryClient.prefetchQuery({ queryKey: ["/me", {}], queryFn: () => api.get("/me") });
  if (pagedRoute) void queryClient.prefetchInfiniteQuery(pagesOf(pagedRoute, {}));
}

/** The items under `key` of a paged route. */
export function usePages<Page extends { next?: string | undefined }, Key extends keyof Page>(
  route: string,
  key: Key,
  { query = {}, all = false, every = () => POLL.calm, enabled = true }: PageOptions<ItemOf<Page[Key]>> = {},
): Pages<Page, ItemOf<Page[Key]>> {
  type Item = ItemOf<Page[Key]>;
  const itemsOf = (pages: Page[] = []): Item[] => pages.flatMap((page) => page[key] as Item[]);
  const { data, error, refetch, hasNextPage, isFetching, isFetchingNextPage, fetchNextPage } = useInfiniteQuery({
    ...pagesOf<Page>(route, query),
    enabled,
    staleTime: every ? POLL.busy : Infinity,
    refetchInterval: ({ state }) => every && every(itemsOf(state.data?.pages)),
  });
  const items = useMemo(() => data && itemsOf(data.pages), [data]);

  // A page can be empty and yet have a next one, when filters or rights leave nothing of it.
  const goesOn = hasNextPage && !isFetching && !error && (all || itemsOf(data?.pages.slice(-1)).length === 0);
  useEffect(() => void (goesOn && fetchNextPage()), [goesOn, data, fetchNextPage]);
  return {
    data: hasNextPage && items?.length === 0 ? undefined : items,
    first: data?.pages[0],
    error,
    refetch,
    hasMore: hasNextPage,
    isLoadingMore: isFetchingNextPage,
    more: () => void fetchNextPage(),
  };
}
