import { describe, expect, test } from "vitest";
import { repository } from "../support/processes.js";
import { folderCycles } from "./cycles.js";
import * as rules from "./rules.js";
import { parseSources, readSources } from "./sources.js";

const sources = parseSources(readSources(repository));

/** For each rule, trees that break it once, and one that comes close and keeps it. A tree is `{path: text}`. */
const checks = [
  {
    name: "no two folders import each other",
    rule: folderCycles,
    bad: {
      siblings: {
        "host/a/x.ts": 'import "../b/x.js";',
        "host/b/x.ts": "",
        "host/b/y.ts": 'import "../a/x.js";',
      },
      "a parent and its child": {
        "host/x.ts": 'export * from "./a/x.js";',
        "host/a/x.ts": 'import type { X } from "../x.js";',
      },
      components: {
        "services/web/a/x.tsx": 'import { X } from "../b/x.js"; <X />;',
        "services/web/b/x.tsx": 'import "../a/x.js";',
      },
      "three folders": {
        "host/a/x.ts": 'await import("../b/x.js");',
        "host/b/x.ts": 'type X = typeof import("../long/x.js");',
        "host/long/x.ts": 'export { x } from "../a/x.js";',
      },
      "two subfolders of one of them": {
        "host/a/in/x.ts": "",
        "host/a/out/x.ts": 'import "../../b/x.js";',
        "host/b/x.ts": 'import "../a/in/x.js";',
      },
    },
    good: {
      "host/x.ts": 'import "./a/x.js"; import "./b/x.js";',
      "host/a/x.ts": 'import "../b/x.js"; import "./y.js";',
      "host/a/y.ts": "",
      "host/b/x.ts": '// import "../a/x.js";',
    },
  },
  {
    name: "a program imports only its own files, gen and services/shared",
    rule: rules.foreignImports,
    bad: {
      "the service in the host": { "host/main.ts": 'import { a } from "../services/control/main.js";' },
      "a dynamic import": { "services/cli/run.ts": 'await import("../editor/main.js");' },
      "a type in shared code": { "services/shared/a/a.ts": 'import type { A } from "../../../host/a.js";' },
      "test code": { "host/a.ts": 'import { a } from "../test/support/node.js";' },
      "a folder with a longer name": { "services/cli/a.ts": 'require("../client/a.js");' },
    },
    good: { "host/a.ts": 'import "./b/c.js"; import "../gen/a.js"; import "../services/shared/base/a.js";' },
  },
  {
    name: "services/shared has no loose files",
    rule: rules.looseSharedFiles,
    bad: { "a loose file": { "services/shared/a.ts": "" } },
    good: { "services/shared/base/a.ts": "" },
  },
  {
    name: "only services/shared/linux names /proc, /sys/fs/cgroup or koffi",
    rule: rules.linuxDetails,
    bad: {
      "a template": { "host/a.ts": `read(\`/proc/\${pid}/stat\`);` },
      "a cgroup": { "services/control/a.ts": 'join("/sys/fs/cgroup", own);' },
      koffi: { "host/a.ts": 'import type Koffi from "koffi";' },
    },
    good: { "services/shared/linux/a.ts": 'read("/proc");', "host/a.ts": 'read("/process"); // as in /proc' },
  },
  {
    name: "within the host only host/acp names an ACP method",
    rule: rules.acpMethodNames,
    bad: {
      "a notification": { "host/events/a.ts": 'if (method === "session/update") {}' },
      "a plain word": { "host/attempt/a.ts": 'peer.request("initialize");' },
      "a comparison": { "host/attempt/a.ts": 'frame.method === "authenticate";' },
      "an extension": { "host/attempt/a.ts": 'peer.request("_session/steering");' },
    },
    good: { "host/acp/a.ts": 'send("session/prompt");', "host/a.ts": 'route.delivery === "authenticate";' },
  },
  {
    name: "only services/shared/agents names an agent",
    rule: rules.agentNames,
    bad: {
      "a comparison": { "host/a.ts": 'if (launch.provider === "demo") {}' },
      "a variable of its own": { "host/a.ts": "env.CODEX_HOME = home;" },
      "a short name in a longer one": { "host/a.ts": "const isClineError = true;" },
      "a pattern": { "host/a.ts": "/^Claude /.test(title);" },
      "an import": { "host/a.ts": 'import { a } from "../services/shared/agents/gemini/reader.js";' },
    },
    good: { "services/shared/agents/a.ts": '"claude";', "host/a.ts": "decline(pid); // Claude does this." },
  },
  {
    name: "the normaliser, the host's state machine and the session core do no I/O and read no clock of their own",
    rule: rules.impurities,
    bad: {
      "Date.now": { "host/events/a.ts": "const now = Date.now();" },
      "new Date": { "host/attempt/state-machine.ts": "const now = new Date();" },
      "a timer": { "host/events/a.ts": "setTimeout(flush, 5);" },
      "a clock that was passed in": { "services/control/session/a.ts": "(clock) => clock.monotonicMs();" },
      "a file": { "services/control/session/a.ts": 'import { open } from "fs/promises";' },
      "I/O in an imported file": {
        "host/events/a.ts": 'import { b } from "../../services/shared/base/b.js";',
        "services/shared/base/b.ts": "process.stdout.write(text);",
      },
    },
    good: {
      "host/events/a.ts": 'import type { B } from "../b.js"; (process) => new Date(process.startMs);',
      "host/b.ts": 'import "node:fs";',
    },
  },
  {
    name: "services/shared/events and services/web need nothing of Node",
    rule: rules.nodeInBrowserCode,
    bad: {
      "a module": { "services/shared/events/a.ts": 'import { join } from "node:path";' },
      "a component's import": {
        "services/web/a.tsx": 'import { B } from "./b.js"; <B />;',
        "services/web/b.tsx": 'import "../shared/base/b.js";',
        "services/shared/base/b.ts": 'import "node:crypto";',
      },
      "a global": { "services/shared/events/a.ts": "Buffer.byteLength(text);" },
      "an imported file": {
        "services/shared/events/a.ts": 'import "../base/b.js";',
        "services/shared/base/b.ts": 'import "node:crypto";',
      },
    },
    good: { "services/shared/events/a.ts": 'import { create } from "@bufbuild/protobuf";' },
  },
  {
    name: "in the service, session/ imports no other folder and store/ only session/",
    rule: rules.upwardImports,
    bad: {
      "the store in the core": { "services/control/session/a.ts": 'import type { A } from "../store/a.js";' },
      "a handler in the store": { "services/control/store/index/a.ts": 'import "../../rpc/a.js";' },
      "a top file in the store": { "services/control/store/a.ts": 'import "../log.js";' },
    },
    good: { "services/control/store/index/a.ts": 'import "../a.js"; import "../../session/a.js";' },
  },
];

describe.each(checks.map((check) => [check.name, check]))("%s", (_name, { rule, bad, good }) => {
  test("the product keeps this rule", () => {
    expect(rule(sources)).toEqual([]);
  });

  test.each(Object.entries(bad))("the check finds a breach: %s", (_, tree) => {
    expect(rule(parseSources(tree))).toHaveLength(1);
  });

  test("the check passes what only looks like a breach", () => {
    expect(rule(parseSources(good))).toEqual([]);
  });
});

test("each place that a rule is about has files, so that a rename cannot turn the rule off", () => {
  const places = [...rules.pureCode, ...Object.keys(rules.serviceLayers), ...rules.browserCode];
  const paths = [...sources.keys()];
  expect(places.filter((place) => !paths.some((path) => path.startsWith(place)))).toEqual([]);
});

test("an import whose target is computed is refused, since no check could follow it", () => {
  expect(() => parseSources({ "host/a.ts": "await import(name);" })).toThrow("host/a.ts computes");
});
