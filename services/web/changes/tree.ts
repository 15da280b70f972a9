export interface TreeEntry {
  /** A folder's ends in a slash. */
  path: string;
  name: string;
  depth: number;
  /** A file's place in the list that was given. */
  index?: number;
}

interface Folder {
  folders: Map<string, Folder>;
  files: [name: string, index: number][];
}

const newFolder = (): Folder => ({ folders: new Map(), files: [] });

/** Paths as the lines of a tree, folders first. A folder that holds only a folder shares its line. */
export function treeOf(paths: string[]): TreeEntry[] {
  const top = newFolder();
  for (const [index, path] of paths.entries()) {
    const names = path.split("/");
    let folder = top;
    for (const name of names.slice(0, -1)) {
      if (!folder.folders.has(name)) folder.folders.set(name, newFolder());
      folder = folder.folders.get(name) as Folder;
    }
    folder.files.push([names.at(-1) ?? "", index]);
  }
  return entriesOf(top, "", 0);
}

function entriesOf({ folders, files }: Folder, above: string, depth: number): TreeEntry[] {
  const nested = [...folders].flatMap(([firstName, firstFolder]) => {
    const [name, folder] = joined(firstName, firstFolder);
    const path = `${above}${name}/`;
    return [{ path, name, depth }, ...entriesOf(folder, path, depth + 1)];
  });
  return [...nested, ...files.map(([name, index]) => ({ path: above + name, name, depth, index }))];
}

function joined(name: string, folder: Folder): [string, Folder] {
  const [only, ...others] = folder.folders;
  if (only === undefined || others.length + folder.files.length > 0) return [name, folder];
  return joined(`${name}/${only[0]}`, only[1]);
}
