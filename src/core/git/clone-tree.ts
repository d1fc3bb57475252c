import { messageOf } from "../error-message.ts";
import { ATTRIBUTES_FILE, type Attributes, attributesOf } from "./attributes.ts";
import type { ClonedTree } from "./cloned-tree.ts";
import { type DeclaredSubmodule, parseGitmodules, submoduleUrl } from "./gitmodules.ts";
import { parseLfsConfig } from "./lfs-config.ts";
import { type LfsPointer, parseLfsPointer } from "./lfs-pointer.ts";
import type { FileKind, LfsObject, Submodule, Tree } from "./tree.ts";

/** Where the parts of a clone come from. Errors are clauses that end with the way on. */
export interface CloneSources {
  submodule(url: string, commit: string): Promise<Tree>;
  /** By oid, each object or why it cannot be had. `server` is set where `.lfsconfig` names one. */
  lfs(
    repository: { url: string; server: string | undefined },
    pointers: readonly LfsPointer[],
  ): Promise<ReadonlyMap<string, LfsObject | Error>>;
}

/** Trying again cannot help: the commit or the deployment has to change. */
export class CloneRefusal extends Error {
  override readonly name = "CloneRefusal";
}

export const CLONE_LIMITS = {
  submodules: 200,
  depth: 8,
  /** Of the repository and its submodules together. */
  files: 500_000,
  lfsFileBytes: 2 ** 30,
};

const MAX_CAUSE = 700;

/** The repository itself, or one submodule. */
interface Part {
  /** Empty, or the submodule's path and a slash. */
  readonly prefix: string;
  readonly url: string;
  readonly tree: Tree;
  readonly attributes: Attributes;
}

/** Adds a commit's submodules and LFS files to its tree. What cannot be had is listed in `missing`, and fails nothing. */
export async function cloneTree(
  root: Tree,
  url: string,
  sources: CloneSources,
  limits = CLONE_LIMITS,
): Promise<ClonedTree> {
  const files = new Map<string, FileKind>(root.files);
  const submodules = new Map<string, Submodule>();
  const missing = new Map<string, string>();
  const lfs = new Map<string, LfsObject>();
  const pointerFiles = new Set<string>();
  const top = await partOf("", url, root);
  const parts = new Map([["", top]]);
  let [mayHeal, asked] = [false, 0];

  function miss(path: string, what: string, error: unknown): void {
    mayHeal ||= !(error instanceof CloneRefusal);
    const cause = messageOf(error)
      .replace(/\s+/g, " ")
      .slice(0, MAX_CAUSE)
      .replace(/[. ]+$/, "");
    missing.set(path, `is ${what} that could not be fetched: ${cause}`);
  }

  async function fetchPart({ parent, path, declared }: Gitlink, depth: number): Promise<Part> {
    if (declared instanceof Error) throw declared;
    if (declared?.url === undefined)
      throw new CloneRefusal(`${parent.prefix}.gitmodules gives no url for it. Add one, or remove it with \`git rm\``);
    if (depth > limits.depth) throw new CloneRefusal(`submodules are nested past the limit of ${limits.depth} levels`);
    if (++asked > limits.submodules) throw new CloneRefusal(`the limit is ${limits.submodules} submodules`);
    const own = submoduleUrl(declared.url, parent.url);
    return partOf(`${parent.prefix}${path}/`, own, await sources.submodule(own, parent.tree.blobId(path)));
  }

  // Level by level and in order, so that the same submodules are past a limit each time.
  for (let [level, depth] = [[top], 1]; level.length > 0; depth++) {
    const links = (await Promise.all(level.map(gitlinksOf))).flat();
    const fetched = await Promise.allSettled(links.map((link) => fetchPart(link, depth)));
    level = [];
    for (const [at, { parent, path: own }] of links.entries()) {
      const [path, result] = [parent.prefix + own, fetched[at]];
      if (result?.status !== "fulfilled") miss(path, "a submodule", result?.reason);
      else if (files.size + result.value.tree.files.size > limits.files)
        miss(path, "a submodule", new CloneRefusal(`with it there are more than ${limits.files} files`));
      else {
        const part = result.value;
        files.delete(path);
        for (const [file, kind] of part.tree.files) files.set(part.prefix + file, kind);
        submodules.set(path, { commit: parent.tree.blobId(own), url: part.url, tree: part.tree });
        parts.set(part.prefix, part);
        level.push(part);
      }
    }
  }

  function refusalOf({ hasExtensions, size }: PointerFile["pointer"]): string | undefined {
    if (hasExtensions) return "it needs a Git LFS extension. Store it without one";
    return size > limits.lfsFileBytes
      ? `it is larger than the limit of ${limits.lfsFileBytes / 2 ** 30} GiB`
      : undefined;
  }

  const pointers = (await Promise.all([...parts.values()].map(pointersOf))).flat();
  const wanted = new Map<Part, typeof pointers>();
  for (const file of pointers) {
    pointerFiles.add(file.path);
    const refusal = file.refusal ?? refusalOf(file.pointer);
    if (refusal) miss(file.path, "a Git LFS file", new CloneRefusal(refusal));
    else if (!wanted.get(file.part)?.push(file)) wanted.set(file.part, [file]);
  }
  await Promise.all(
    [...wanted].map(async ([part, own]) => {
      const unique = [...new Map(own.map(({ pointer }) => [pointer.oid, pointer])).values()];
      const found = await sources.lfs({ url: part.url, server: own[0]?.server }, unique).catch((error: Error) => error);
      for (const { path, pointer } of own) {
        const object = found instanceof Error ? found : found.get(pointer.oid);
        if (!object || object instanceof Error) miss(path, "a Git LFS file", object ?? "its server did not mention it");
        else if (object.size === pointer.size) lfs.set(path, object);
        else miss(path, "a Git LFS file", new CloneRefusal("its pointer gives the wrong size. Add the file again"));
      }
    }),
  );

  function locate(path: string): [Part, string] {
    for (let at = parts.size > 1 ? path.lastIndexOf("/") : -1; at > 0; at = path.lastIndexOf("/", at - 1)) {
      const part = parts.get(path.slice(0, at + 1));
      if (part) return [part, path.slice(at + 1)];
    }
    return [top, path];
  }
  const inPart =
    <T>(use: (part: Part, path: string) => T) =>
    (path: string): T =>
      use(...locate(path));

  return {
    ...root,
    files,
    submodules,
    lfs,
    missing,
    mayHeal,
    blobId: inPart(({ tree }, path) => tree.blobId(path)),
    read: inPart(({ tree }, path) => tree.read(path)),
    ...(root.size && { size: inPart(({ tree }, path) => tree.size?.(path) ?? 0) }),
    conversionOf: inPart(({ prefix, tree, attributes }, path) => {
      if (pointerFiles.has(prefix + path)) return "filter=lfs";
      return (isRegular(tree.files.get(path)) && attributes.conversions(path).join(" ")) || undefined;
    }),
  };
}

const isRegular = (kind: FileKind | undefined): boolean => kind === "file" || kind === "executable";

/** Git follows no link to one of its own files. */
async function readOwn(tree: Tree, path: string): Promise<Uint8Array> {
  return isRegular(tree.files.get(path)) ? tree.read(path) : new Uint8Array();
}

async function partOf(prefix: string, url: string, tree: Tree): Promise<Part> {
  const texts = new Map<string, Uint8Array>();
  for (const path of tree.files.keys()) if (ATTRIBUTES_FILE.test(path)) texts.set(path, await readOwn(tree, path));
  return { prefix, url, tree, attributes: attributesOf(texts) };
}

interface Gitlink {
  readonly parent: Part;
  /** From its parent's root. */
  readonly path: string;
  readonly declared: DeclaredSubmodule | CloneRefusal | undefined;
}

async function gitlinksOf(parent: Part): Promise<Gitlink[]> {
  const paths = [...parent.tree.files].flatMap(([path, kind]) => (kind === "submodule" ? [path] : [])).toSorted();
  if (paths.length === 0) return [];
  const bytes = await readOwn(parent.tree, ".gitmodules");
  try {
    const declared = parseGitmodules(`${parent.prefix}.gitmodules`, bytes);
    return paths
      .filter((path) => !declared.get(path)?.isSkipped)
      .map((path) => ({ parent, path, declared: declared.get(path) }));
  } catch (error) {
    return paths.map((path) => ({ parent, path, declared: new CloneRefusal(messageOf(error)) }));
  }
}

interface PointerFile {
  readonly part: Part;
  /** From the clone's root. */
  readonly path: string;
  readonly pointer: NonNullable<ReturnType<typeof parseLfsPointer>>;
  readonly server?: string | undefined;
  readonly refusal?: string | undefined;
}

async function pointersOf(part: Part): Promise<PointerFile[]> {
  const { prefix, tree, attributes } = part;
  if (!attributes.usesLfs) return [];
  const found: PointerFile[] = [];
  for (const [path, kind] of tree.files) {
    const pointer = isRegular(kind) && attributes.isLfs(path) && parseLfsPointer(await tree.read(path));
    if (pointer) found.push({ part, path: prefix + path, pointer });
  }
  const [file, bytes] = [`${prefix}.lfsconfig`, await readOwn(tree, ".lfsconfig")];
  try {
    const { url: server, isFetched } = parseLfsConfig(file, bytes);
    const leftOut = `${file} has a clone leave its pointer there. Change \`fetchinclude\` or \`fetchexclude\``;
    return found.map((one) => ({
      ...one,
      server,
      refusal: isFetched(one.path.slice(prefix.length)) ? undefined : leftOut,
    }));
  } catch (error) {
    return found.map((one) => ({ ...one, refusal: messageOf(error) }));
  }
}
