import { createRequire } from "node:module";
import { dirname } from "node:path";

/** The packages that a host loads beside its bundle, each with its folder. */
export function nativePackageFolders(): [name: string, folder: string][] {
  const entry = createRequire(import.meta.url).resolve("koffi");
  const binary = `@koromix/koffi-linux-${process.arch}`;
  return [
    ["koffi", dirname(entry)],
    [binary, dirname(createRequire(entry).resolve(binary))],
  ];
}
