// Loaded with `node --import`. It makes /proc look as on a kernel without CONFIG_PROC_CHILDREN.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

const { readFileSync } = fs;

fs.readFileSync = (path, ...rest) => {
  if (!/^\/proc\/\d+\/task\/\d+\/children$/.test(path)) return readFileSync(path, ...rest);
  process.stderr.write("no children file\n");
  throw Object.assign(new Error(`ENOENT: ${path}`), { code: "ENOENT" });
};
syncBuiltinESMExports();
