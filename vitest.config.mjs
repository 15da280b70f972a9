import { defineConfig } from "vitest/config";
import { LongestFirst } from "./test/support/longest-first.ts";
import { NoSkipsInCi } from "./test/support/no-skips.ts";

// Most tests start several processes, so their deadlines leave room for a small, busy machine.
const deadlines = {
  testTimeout: 90_000,
  hookTimeout: 60_000,
  expect: { poll: { timeout: 30_000, interval: 25 } },
};

// A guest's processor is emulated, and takes seconds to start Node.
const guestDeadlines = {
  testTimeout: 400_000,
  hookTimeout: 600_000,
  expect: { poll: { timeout: 120_000, interval: 500 } },
};

const leakCheck = { setupFiles: "test/support/leak-check.ts" };

export default defineConfig({
  test: {
    // Tests wait about as much as they compute, so two cores have room for a third worker.
    maxWorkers: 3,
    sequence: { sequencer: LongestFirst },
    reporters: ["default", new NoSkipsInCi()],
    coverage: {
      include: ["{host,services}/**/*.ts"],
      reporter: ["text", "html"],
      reportOnFailure: true,
    },
    projects: [
      {
        test: {
          ...deadlines,
          ...leakCheck,
          name: "main",
          // A worker keeps its modules from file to file, which saves most of a second for each.
          // So a test must put back whatever it changes in its own process.
          isolate: false,
          include: ["{host,services,test}/**/*.test.ts"],
          exclude: ["test/{agents,install,sandbox,system,web}/**", "test/launchers/*.guest.test.ts"],
        },
      },
      {
        test: {
          ...deadlines,
          ...leakCheck,
          name: "sandbox",
          isolate: false,
          include: ["test/sandbox/**/*.test.ts"],
        },
      },
      {
        test: {
          ...deadlines,
          ...leakCheck,
          name: "web",
          isolate: false,
          include: ["test/web/**/*.test.ts"],
        },
      },
      {
        test: {
          ...deadlines,
          ...leakCheck,
          name: "agents",
          include: ["test/agents/**/*.test.ts"],
          testTimeout: 300_000,
          expect: { poll: { timeout: 90_000, interval: 50 } },
        },
      },
      {
        test: {
          ...deadlines,
          ...leakCheck,
          name: "install",
          include: ["test/install/**/*.test.ts"],
          testTimeout: 400_000,
        },
      },
      {
        test: {
          ...guestDeadlines,
          name: "system",
          include: ["test/system/*.test.ts"],
          globalSetup: "test/system/global-setup.ts",
          // The files share one guest.
          fileParallelism: false,
        },
      },
      {
        test: {
          ...guestDeadlines,
          ...leakCheck,
          name: "launchers",
          include: ["test/launchers/*.guest.test.ts"],
        },
      },
      {
        test: {
          name: "bench",
          include: ["test/bench/*.bench.ts"],
          fileParallelism: false,
          testTimeout: 900_000,
          hookTimeout: 300_000,
        },
      },
    ],
  },
});
