import { defineConfig } from "vitest/config";
import { NoSkipsInCi } from "./test/support/no-skips.ts";

// The part of the main suite that starts no process and needs no build.
export default defineConfig({
  test: {
    name: "unit",
    include: [
      "{host,services}/**/*.test.ts",
      "test/{reference,structure}/*.test.ts",
      "test/docs.test.ts",
      "test/support/promises.test.ts",
    ],
    pool: "threads",
    isolate: false,
    // By default vitest leaves one core unused, which is half of a small machine.
    maxWorkers: "100%",
    testTimeout: 30_000,
    reporters: ["default", new NoSkipsInCi()],
  },
});
