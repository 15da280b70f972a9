// The licences of the libraries that the bundles hold. Paths are relative to the repository, as in a metafile.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Folders of gen/ that are generated from another package's protos. */
const protoPackages = {
  "gen/google/": "node_modules/google-proto-files",
  "gen/grpc/": "node_modules/@grpc/reflection",
  "gen/health/": "node_modules/grpc-health-check",
};

/** The Apache licence is the same for all, and some packages only name it. */
const apacheLicence = "node_modules/google-proto-files/LICENSE";

const read = (path) => readFileSync(path, "utf8").trim();

/** The folder of the package that a file comes from, or undefined for our own code. */
function packageOf(path) {
  const generated = Object.keys(protoPackages).find((folder) => path.startsWith(folder));
  if (generated) return protoPackages[generated];
  return /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0];
}

/** For each package's folder, its files that left code in a bundle. */
function bundledFiles(metafiles) {
  const packages = new Map();
  for (const output of metafiles.flatMap(({ outputs }) => Object.values(outputs))) {
    for (const [path, { bytesInOutput }] of Object.entries(output.inputs)) {
      const folder = packageOf(path);
      if (folder === undefined || bytesInOutput === 0) continue;
      if (!packages.has(folder)) packages.set(folder, new Set());
      packages.get(folder).add(path);
    }
  }
  return packages;
}

/** The copyright comments with which the files begin, each once. */
function copyrightHeaders(files) {
  const headers = [...files]
    .sort()
    .flatMap((path) => /^\/\/ Copyright.*\n(\/\/.*\n)*/.exec(read(path))?.[0] ?? []);
  return [...new Set(headers)].map((header) => header.replace(/^\/\/ ?/gm, "").trim());
}

function licenceTexts(folder, licence, files) {
  const shipped = readdirSync(folder).filter((name) => /^(licen[cs]e|copying|notice)(\.|-|$)/i.test(name));
  if (shipped.length > 0) return shipped.sort().map((name) => read(join(folder, name)));
  const headers = copyrightHeaders(files);
  if (headers.length === 0) throw new Error(`${folder} is bundled, and has no licence text to pass on`);
  return licence.includes("Apache-2.0") ? [...headers, read(apacheLicence)] : headers;
}

/** The text of the notices for what esbuild's metafiles list. It throws for a package with no licence text. */
export function noticesFor(...metafiles) {
  const sections = [...bundledFiles(metafiles)].map(([folder, files]) => {
    const { name, version, license = "see below" } = JSON.parse(read(join(folder, "package.json")));
    return [`${name} ${version}\nLicence: ${license}`, ...licenceTexts(folder, license, files)].join("\n\n");
  });
  const intro = "The bundles in this folder hold code of the packages below. The build generates this file.";
  return `${[intro, ...sections.sort()].join(`\n\n${"=".repeat(80)}\n`)}\n`;
}
