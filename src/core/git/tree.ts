export type FileKind = "file" | "executable" | "link" | "submodule";

/** The files of one commit or directory. Paths are relative to its root and use `/`. */
export interface Tree {
  readonly files: ReadonlyMap<string, FileKind>;
  /** The git object id; for a submodule, the commit it pins. */
  blobId(path: string): string;
  /** For a link, the bytes of its target's name. Links are never followed here. */
  read(path: string): Promise<Uint8Array>;
  /** Where a tree can offer it, discovery uses this instead of `read`. It may stop just past discovery's file limit. */
  readSync?(path: string): Uint8Array;
  /** In bytes. Where a tree can offer it, a file past a limit is refused without being read. */
  size?(path: string): number;
  /** The submodules that were fetched, at any depth, by path. Their files are in `files`, and their own entries are not. */
  readonly submodules?: ReadonlyMap<string, Submodule>;
  /** The files that Git LFS keeps, by path. `blobId` names the pointer. */
  readonly lfs?: ReadonlyMap<string, LfsObject>;
  /** The submodules and LFS files that a clone would have and Tostada cannot get, each with the cause and the way on. */
  readonly missing?: ReadonlyMap<string, string>;
  /** The commit behind these files, where they were fetched from a remote. */
  readonly git?: GitCommit;
}

export interface GitObject {
  readonly type: "commit" | "tree" | "blob" | "tag";
  readonly content: Uint8Array;
}

export interface GitCommit {
  readonly id: string;
  /** May download more. A history that cannot be had is a `failure`, not an error. */
  contents(withHistory: boolean): Promise<CommitContents>;
  read(id: string): Promise<GitObject>;
}

export interface CommitContents {
  /** The commit with its files, and its parents with their trees. With the history, every commit, tree and tag behind it too. */
  readonly objects: readonly string[];
  /** By full name. Present exactly when the history is. */
  readonly tags?: ReadonlyMap<string, string>;
  /** False only when the remote is known to have none. */
  readonly hasTags: boolean;
  readonly failure?: string;
}

export interface Submodule {
  readonly commit: string;
  /** Absolute, and without credentials. */
  readonly url: string;
  /** That commit as git stores it, with paths from the submodule's root. */
  readonly tree: Tree;
}

export interface LfsObject {
  /** The SHA-256 of the content. */
  readonly oid: string;
  readonly size: number;
  /** Fails at its end unless the content has that hash and size. */
  open(): Promise<AsyncIterable<Uint8Array>>;
}
