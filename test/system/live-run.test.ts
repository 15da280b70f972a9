// One run lives through all of these tests but the last, which ends it.
import { beforeAll, expect, test } from "vitest";
import { checkOneEnd, checkOrdered } from "../support/promises.js";
import { commandsOf } from "./manual.js";
import { guestFiles } from "./payload.js";
import { guest } from "./shared-guest.js";

const sessionId = "long-lived";
const status = () => guest.operate("GetStatus");
const hostPid = async () => (await guest.operate("GetSession", { sessionId })).session.hostPid;
let firstHostPid = 0;

beforeAll(async () => {
  const agent = await guest.agent(sessionId, {
    // A daemon that drops the marker by which the sweep would know it without a cgroup.
    start: (a) => a.cp.execSync("setsid --fork prlimit --locks=unlimited sleep 9876", { stdio: "ignore" }),
    prompt: (a) => a.say(`heard ${a.text}`),
  });
  await guest.sh(`jaah run first --session ${sessionId} --cwd /tmp --keep-open --detach -- ${agent}`);
  await heard("first");
  firstHostPid = await hostPid();
});

const heard = (word) =>
  guest.until(`grep -s "heard ${word}" /var/lib/jaah/sessions/${sessionId}/events.jsonl`);

async function expectSameHostAnswers(word) {
  const intent = { type: "INTENT_TYPE_STEER", steer: { content: [{ text: word }] } };
  await guest.operate("SendIntent", { sessionId, intent });
  await heard(word);
  expect(await hostPid()).toBe(firstHostPid);
}

test("a run goes on through systemctl restart", async () => {
  const before = await status();
  await guest.sh("systemctl restart jaahd");
  expect((await status()).pid).not.toBe(before.pid);
  await expectSameHostAnswers("systemctl");
});

test("jaah service restart restarts the unit", async () => {
  const { code, stderr } = await guest.run("jaah service restart");
  const mainPid = await guest.sh("systemctl show --property MainPID --value jaahd");
  expect({ code, stderr }).toMatchObject({ code: 0, stderr: expect.stringContaining(`pid ${mainPid}.`) });
  await expectSameHostAnswers("restart");
});

test("after jaah service stop systemd starts the service again, as the command says", async () => {
  const before = await status();
  expect(await guest.sh("jaah service stop 2>&1")).toMatch(
    /Still going: 1 run.*systemd starts it again.*systemctl stop jaahd\.service/s,
  );
  await guest.until("socat -u /dev/null UNIX:/run/jaah/operator.sock 2>/dev/null");
  expect((await status()).pid).not.toBe(before.pid);
  await expectSameHostAnswers("stop");
});

test("a run goes on through the manual's upgrade", async () => {
  const { version } = await status();
  await guest.sh(`
    mkdir /root/next; cd /root/next
    tar -xf ${guestFiles}/jaah-runtime.tgz --exclude '*.map' --exclude package/dist/web
    sed -i 's/"${version}"/"99.0.0"/g' package/package.json package/dist/*.bundle.js
    tar -c package | gzip -1 >jaah-runtime-99.0.0.tgz`);
  const [upgrade] = commandsOf("guides/team.md", "Upgrade");
  await guest.sh(`cd /root/next\n${upgrade}`);

  expect((await status()).version).toBe("99.0.0");
  await expectSameHostAnswers("upgrade");
});

test("when its host is killed, the cgroup takes a daemon that nothing else would find", async () => {
  const daemon = await guest.sh("pgrep --exact --full 'sleep 9876'");
  const cgroup = await guest.sh(`cut -d: -f3 /proc/${daemon}/cgroup`);
  expect(cgroup).toContain(`run-${sessionId}-1`);
  expect(await guest.sh(`grep 'file locks' /proc/${daemon}/limits`)).toMatch(/unlimited\s+unlimited/);

  await guest.sh(`kill -KILL ${firstHostPid}`);
  expect((await guest.event(sessionId, "session_end")).data).toMatchObject({ cause: "host_lost" });
  expect((await guest.run(`grep -q sleep /proc/${daemon}/cmdline`)).code).not.toBe(0);
  await guest.until(`test ! -e /sys/fs/cgroup${cgroup}`);
  const events = await guest.events(sessionId);
  checkOrdered(events);
  checkOneEnd(events);
});
