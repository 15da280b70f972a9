import { chmodSync, mkdtempSync, rmdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { create } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { expect, onTestFinished, test } from "vitest";
import { AccountSchema } from "../../../gen/jaah/runtime/v1/account_pb.js";
import { GetStatusResponseSchema } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { version } from "../../shared/base/installation.js";
import { diskFinding, folderFinding, nodeFinding } from "./machine.js";
import { accountFinding, agentFinding, statusFindings } from "./service.js";

test("Node versions are compared as numbers", () => {
  const statuses = ["20.9.0", "20.19.0", "100.0.0"].map((one) => nodeFinding(one).status);
  expect(statuses).toEqual(["problem", "ok", "ok"]);
});

test("a state folder may be passed through by others, and not read", () => {
  const folder = mkdtempSync(join(tmpdir(), "jaah-doctor-"));
  onTestFinished(() => rmdirSync(folder));
  chmodSync(folder, 0o711);
  expect(folderFinding(folder).status).toBe("ok");
  chmodSync(folder, 0o755);
  expect(folderFinding(folder)).toMatchObject({
    status: "problem",
    detail: expect.stringContaining("chmod"),
  });
});

test("a disk that is nearly full is a problem", () => {
  expect([5e6, 5e9].map((bytes) => diskFinding(bytes).status)).toEqual(["problem", "ok"]);
});

test.each([
  ["version", { version: "0.0.1" }, "0.0.1; run: jaah service restart"],
  ["version", { version: "999.0.0" }, "upgrade this jaah"],
  ["service_node", { missingNodejsPath: "/old/node" }, "jaah service restart"],
  ["storage", { storageError: "ENOSPC" }, "ENOSPC"],
  ["sessions", { damagedSessionIds: ["s9"] }, "s9"],
  ["resources", { resources: { unavailable: "no cgroup", refusesDefaults: true } }, "no cgroup"],
  ["history", { index: { error: "no room" } }, "no room"],
  ["history", { index: { damagedLedgerLines: 2 } }, "2 damaged lines"],
  ["forwarding", { forwarding: { stalled: [{ sessionId: "s1", error: "HTTP 401" }] } }, "HTTP 401"],
  ["fleet", { fleet: { error: "connection refused" } }, "connection refused"],
  ["fleet", { fleet: { stalled: [{ sessionId: "s1", error: "no room" }] } }, "no room"],
])("a fault of %s in the service's status is the one problem", (check, fault, cause) => {
  const findings = statusFindings(create(GetStatusResponseSchema, { version, ...fault }));
  expect(findings.filter(({ status }) => status !== "ok")).toEqual([
    { check, status: "problem", detail: expect.stringContaining(cause) },
  ]);
});

test("a limited account is a warning that says whether its reset time is known", () => {
  const account = create(AccountSchema, { slug: "work", limitedUntil: timestampFromMs(Date.now() + 60_000) });
  expect(accountFinding([account]).status).toBe("warning");
  expect(accountFinding([account]).detail).toContain("work is limited, reset time unknown");
  expect(accountFinding([{ ...account, resetKnown: true }]).detail).toContain("work is limited until");
});

test("missing built-in agents are counted, and one from config.toml is named", () => {
  const providers = ["claude", "codex", "gemini", "mine"].map((name) => ({
    name,
    installed: name === "codex",
  }));
  expect(agentFinding(providers).detail).toBe(
    "found: codex; not on PATH: mine, 2 built-in agents (see jaah providers)",
  );
});
