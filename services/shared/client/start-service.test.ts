import { expect, test } from "vitest";
import { stateDir } from "../state/paths.js";
import { stateDirOfUnit } from "./start-service.js";

test.each([
  ["\n", {}],
  ["PATH=/bin JAAH_HOME=/srv/mine\n", { JAAH_HOME: "/srv/mine" }],
  ['"PATH=/a JAAH_HOME=/b" "JAAH_HOME=/my \\"own\\" runs"', { JAAH_HOME: '/my "own" runs' }],
  ["XDG_STATE_HOME=/state NOT_JAAH_HOME=/b", { XDG_STATE_HOME: "/state" }],
])("a unit with the environment %j has the state folder of %j", (shown, variables) => {
  const env = { HOME: "/home/me" };
  expect(stateDirOfUnit(shown, { ...env, JAAH_HOME: "/callers" })).toBe(stateDir({ ...env, ...variables }));
});
