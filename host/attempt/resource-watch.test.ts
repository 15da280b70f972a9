import { expect, test } from "vitest";
import { limits } from "../../services/shared/base/limits.js";
import { createFakeClock } from "../../test/support/fake-clock.js";
import { watchResources } from "./resource-watch.js";

test("the watch of an idle run sets no timer until it is woken, and none after its end", () => {
  const clock = createFakeClock();
  let awaited: string | undefined;
  const watch = watchResources({ clock, cgroup: undefined, warn() {}, waitsFor: () => awaited });
  function timersAfterSamples() {
    clock.advance(3 * limits.resourceSampleMs);
    return clock.pendingTimers();
  }

  watch.begin();
  expect(timersAfterSamples()).toBe(1);
  awaited = "person";
  expect(timersAfterSamples()).toBe(0);

  awaited = undefined;
  watch.wake();
  watch.wake();
  expect(timersAfterSamples()).toBe(1);

  awaited = "person";
  expect(timersAfterSamples()).toBe(0);
  watch.finish();
  watch.wake();
  expect(clock.pendingTimers()).toBe(0);
});
