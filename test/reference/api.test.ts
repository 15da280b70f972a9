import { Code } from "@connectrpc/connect";
import { expect, test } from "vitest";
import { reasonCodes } from "../../services/shared/base/errors.js";
import * as library from "../../services/shared/client/index.js";
import { bullets, found, inBackticks, namesInColumn, section } from "./pages.js";

const page = "docs/api.md";
const callsOf = (service) => service.methods.map(({ name }) => name).sort();

test("the page has each call of each service", () => {
  const text = section(page, "Services");
  const listed = bullets(text).map(inBackticks);
  const documented = Object.fromEntries(listed.map(([service, ...calls]) => [service, calls.sort()]));
  expect({ OperatorService: namesInColumn(text, 1).sort(), ...documented }).toEqual({
    OperatorService: callsOf(library.OperatorService),
    AgentService: callsOf(library.AgentService),
    RuntimeService: callsOf(library.RuntimeService),
  });
});

test("the page has each error's reason, under its code", () => {
  const documented = bullets(section(page, "Errors"))
    .map(inBackticks)
    .flatMap(([code, ...reasons]) => reasons.map((reason) => `${code} ${reason}`));
  const spelt = (code) => Code[code].replace(/\B[A-Z]/g, "_$&").toUpperCase();
  const actual = Object.entries(reasonCodes).map(([reason, code]) => `${spelt(code)} ${reason}`);
  expect(documented.sort()).toEqual(actual.sort());
});

test("the page has each function of the library", () => {
  const documented = found(bullets(section(page, "From TypeScript")).join(), /`(\w+)\(/g);
  const exported = Object.entries(library).filter(([, value]) => typeof value === "function");
  expect(documented.sort()).toEqual(exported.map(([name]) => name).sort());
});
