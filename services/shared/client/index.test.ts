import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import * as library from "./index.js";

test("the library exports every proto of the public API", () => {
  const protos = readdirSync(new URL("../../../proto/jaah/runtime/v1", import.meta.url));
  const exported = Object.values(library).filter(({ kind }) => kind === "file");
  expect(exported.map(({ proto }) => proto.name).sort()).toEqual(
    protos.map((name) => `jaah/runtime/v1/${name}`).sort(),
  );
});
