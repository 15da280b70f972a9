// The web console's page: services/web, as the files that `jaah web` serves.
import { basename, resolve } from "node:path";
import { build } from "esbuild";

const entry = "services/web/main.tsx";

function indexHtml({ outputs }) {
  const [script, { cssBundle, imports }] = Object.entries(outputs).find(
    ([, { entryPoint }]) => entryPoint === entry,
  );
  const address = (path) => `/assets/${basename(path)}`;
  const chunks = imports.filter(({ kind }) => kind === "import-statement");
  const links = [
    ...(cssBundle ? [`<link rel="stylesheet" href="${address(cssBundle)}">`] : []),
    ...chunks.map(({ path }) => `<link rel="modulepreload" href="${address(path)}">`),
  ];
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Jaah</title>
<link rel="icon" href="data:,">
${links.join("\n")}
<script type="module" src="${address(script)}"></script>
</head>
<body><div id="root"></div><noscript>The console needs JavaScript.</noscript></body>
</html>
`;
}

/** The files to write, index.html last, and what went into them. */
export async function buildPage(folder) {
  const { outputFiles, metafile } = await build({
    entryPoints: [entry],
    outdir: `${folder}/assets`,
    publicPath: "/assets",
    entryNames: "[name]-[hash]",
    chunkNames: "[name]-[hash]",
    tsconfig: "tsconfig.web.json",
    bundle: true,
    splitting: true,
    format: "esm",
    target: ["chrome120", "firefox120", "safari17.2"],
    define: { "process.env.NODE_ENV": '"production"' },
    loader: { ".svg": "file", ".woff2": "file" },
    minify: true,
    // THIRD-PARTY-NOTICES.txt has them.
    legalComments: "none",
    metafile: true,
    write: false,
    logLevel: "warning",
  });
  const index = { path: resolve(folder, "index.html"), contents: indexHtml(metafile) };
  return { files: [...outputFiles, index], metafile };
}
