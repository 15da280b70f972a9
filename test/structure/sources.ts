import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseAst } from "rolldown/parseAst";

/** The product's own files below `root`, without their tests, as `{path: text}`. */
export function readSources(root) {
  const paths = ["host", "services"]
    .flatMap((top) => readdirSync(join(root, top), { recursive: true }).map((path) => join(top, path)))
    .filter((path) => /(?<!\.test|\.d)\.tsx?$/.test(path));
  return Object.fromEntries(paths.sort().map((path) => [path, readFileSync(join(root, path), "utf8")]));
}

/** Parses `{path: text}` into a map from each path to what the rules need to know of that file. */
export function parseSources(texts) {
  return new Map(Object.entries(texts).map(([path, text]) => [path, parseSource(path, text, texts)]));
}

function parseSource(path, text, texts) {
  const file = {
    path,
    /** `{target, isLocal, typeOnly}`. The target is a path in the repository if it is local, or a module's name. */
    imports: [],
    /** The text of each string, template and regular expression. Comments are in none of these lists. */
    texts: [],
    /** The strings that are a call's first argument, or that something named `method` is given or compared with. */
    methodLikeTexts: [],
    /** Every identifier. */
    names: new Set(),
    /** Uses of what the file does not declare, such as `fetch`, `Date.now` and `new Date()`. */
    globals: new Set(),
    /** Methods that it calls on anything. */
    methods: new Set(),
  };
  const declared = new Set();
  const used = new Set();
  const lang = path.endsWith(".tsx") ? "tsx" : "ts";
  for (const { node, parent, key } of walk(parseAst(text, { lang }, path))) {
    if (node.type === "Literal" && standsForMethod(node, parent)) file.methodLikeTexts.push(node.value);
    const imported = importIn(node, path, texts);
    if (imported) file.imports.push(imported);
    else if (node.type === "TemplateElement") file.texts.push(node.value.cooked ?? node.value.raw);
    else if (node.type === "JSXText") file.texts.push(node.value);
    else if (node.regex) file.texts.push(node.regex.pattern.replaceAll("\\/", "/"));
    else if (node.type === "Literal" && typeof node.value === "string" && key !== "source")
      file.texts.push(node.value);
    else if (node.type === "CallExpression" && node.callee.property)
      file.methods.add(node.callee.property.name);
    else if (node.type === "Identifier") {
      file.names.add(node.name);
      if (["id", "local", "params"].includes(key)) declared.add(node.name);
      else if (isReference(parent, key)) for (const use of usesOf(node, parent, key)) used.add(use);
    }
  }
  for (const use of used) if (!declared.has(use.split(".")[0])) file.globals.add(use);
  return file;
}

function* walk(node, parent, key) {
  yield { node, parent, key };
  for (const [childKey, value] of Object.entries(node)) {
    for (const child of [value].flat())
      if (typeof child?.type === "string") yield* walk(child, node, childKey);
  }
}

/** Declarations, re-exports, `import()` as a call and `import()` as a type all have a `source`. */
function importIn(node, path, texts) {
  const source = node.source ?? (node.callee?.name === "require" ? node.arguments[0] : undefined);
  if (!source) return undefined;
  const specifier = source.value;
  if (typeof specifier !== "string")
    throw new Error(`${path} computes what it imports, which hides the import`);
  const isLocal = specifier.startsWith(".");
  return {
    target: isLocal ? sourceOf(join(dirname(path), specifier), texts) : specifier,
    isLocal,
    typeOnly: node.type === "TSImportType" || node.importKind === "type" || node.exportKind === "type",
  };
}

/** An import names the `.js` that a `.ts` or a `.tsx` would compile to. */
function sourceOf(target, texts) {
  const withJsx = target.replace(/\.js$/, ".tsx");
  return withJsx in texts ? withJsx : target.replace(/\.js$/, ".ts");
}

function standsForMethod(literal, parent) {
  if (parent.type === "CallExpression") return parent.arguments[0] === literal;
  const other = parent.left ?? parent.key ?? parent.id;
  return (other?.property ?? other)?.name === "method";
}

/** False for the name of a member, as in `a.name` and `{ name: 1 }`. */
function isReference(parent, key) {
  if (key === "property" || key === "key") return parent.computed;
  return key !== "imported" && key !== "exported";
}

function usesOf({ name }, parent, key) {
  if (key === "object" && !parent.computed) return [name, `${name}.${parent.property.name}`];
  if (parent.type === "NewExpression" && parent.arguments.length === 0) return [name, `new ${name}()`];
  return [name];
}

/** A file and those that it imports, near or far, each with the chain of paths that leads to it. */
export function reachedFrom(sources, start, follows = () => true) {
  const chains = new Map([[start, [start.path]]]);
  for (const [file, chain] of chains) {
    for (const { target } of file.imports.filter(follows)) {
      const next = sources.get(target);
      if (next && !chains.has(next)) chains.set(next, [...chain, target]);
    }
  }
  return chains;
}
