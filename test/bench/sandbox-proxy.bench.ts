import { createServer } from "node:http";
import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { listen, shellRun } from "../sandbox/network-rig.js";
import { runningNode } from "../support/node.js";
import { memoryMb } from "../support/processes.js";
import { report, scaled } from "./measure.js";

const megabyte = Buffer.alloc(1e6);

test.each([
  ["a tunnel", "--proxytunnel"],
  ["plain HTTP", ""],
])("a download through the sandbox's proxy, by %s", async (what, flag) => {
  const origin = await listen(
    createServer(({ url }, response) =>
      Readable.from(Array(Number(url.slice(1))).fill(megabyte)).pipe(response),
    ),
  );
  const node = await runningNode();
  const { id, sh } = await shellRun(node, { allow_host: [origin.authority] });

  async function download(sizeMb, reader = "cat") {
    const figures = "%{stderr}%{size_download} %{time_total}";
    const { stderr } = await sh(
      `curl -s ${flag} -w '${figures}' ${origin.url}/${sizeMb} | (${reader}) >/dev/null`,
    );
    const [bytes, seconds] = stderr.split(" ").map(Number);
    expect(bytes).toBe(sizeMb * 1e6);
    return { seconds, peakMb: memoryMb((await node.session(id)).host_pid, "VmHWM") };
  }

  const [smallMb, largeMb] = [scaled(400), scaled(4000)];
  const small = await download(smallMb);
  const large = await download(largeMb);
  const stalled = await download(largeMb, "sleep 3; cat");
  report(`${what}: throughput, which should be at least 100`, largeMb / large.seconds, "MB/s");
  report(`${what}: the host's peak RSS after ${smallMb} MB`, small.peakMb, "MB", 150);
  report(`${what}: after ${largeMb} MB more`, large.peakMb, "MB", 150);
  report(`${what}: after as much for a reader that stalls`, stalled.peakMb, "MB", 150);
});
