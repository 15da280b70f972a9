// Bob is no operator, so he has a service of his own. Each test goes on from the one before.
import { afterAll, beforeAll, expect, test } from "vitest";
import { jsonLines } from "../support/processes.js";
import { commandsOf } from "./manual.js";
import { guest } from "./shared-guest.js";

const home = "/home/bob/.local/state/jaah";
const inLogin = { user: "bob", login: true };

const operate = (method, request?) => guest.operate(method, request, { user: "bob", socketDir: home });
const cgroupOfService = async () => guest.sh(`cat /proc/${(await operate("GetStatus")).pid}/cgroup`);
const lifetimeIn = (report) => jsonLines(`${report}\n`).find(({ check }) => check === "lifetime");

/** A unit of the system's that runs as Bob, as a CI job or a system timer does. It has no login. */
const job = (name, script) =>
  `systemd-run --quiet --unit ${name} --uid bob --property Type=oneshot --pipe --wait sh -c '${script}'`;

async function stopService() {
  const { pid } = await operate("GetStatus");
  await guest.sh(`kill ${pid}`);
  await guest.until(`test ! -e /proc/${pid}`);
}

beforeAll(() => guest.write("/etc/sudoers.d/bob", "bob ALL=NOPASSWD: /usr/bin/loginctl\n"));
afterAll(() => guest.sh("loginctl disable-linger bob; systemctl stop user@$(id -u bob)"));

test("where no user manager can keep the service, doctor warns that it ends with its job", async () => {
  expect(lifetimeIn(await guest.sh(job("no-manager", "jaah doctor --format json")))).toMatchObject({
    status: "warning",
    detail: expect.stringMatching(/end with no-manager\.service.*loginctl enable-linger/),
  });
});

test("a service that a login has started outlives the logout, even if its user does not linger", async () => {
  await guest.write("/etc/systemd/logind.conf.d/no-delay.conf", "[Login]\nUserStopDelaySec=0\n");
  await guest.sh("systemctl restart systemd-logind");
  expect(lifetimeIn(await guest.sh("jaah doctor --format json", inLogin))).toMatchObject({
    status: "warning",
    detail: expect.stringContaining("when you log out"),
  });

  await guest.until("loginctl show-user bob --property State | grep closing");
  expect(await guest.sh("systemctl is-active user@$(id -u bob)")).toBe("active");
  expect(await cgroupOfService()).toMatch(/user@\d+\.service\/.*jaahd-\w+\.scope/);

  // Nothing of it keeps the login any longer than that.
  await stopService();
  await guest.until("! systemctl is-active user@$(id -u bob)");
});

test("the end of the one-shot unit that started the service leaves another run alone", async () => {
  const agent = await guest.agent("other", { prompt: (a) => a.gate("go").then(() => a.say("Done.")) });
  await guest.sh("loginctl enable-linger bob; systemctl start user@$(id -u bob)");
  const first = guest.sh(job("first", "jaah ps; touch ~/started; until test -e ~/finish; do sleep 1; done"));
  await guest.until("test -e ~bob/started");
  const { pid } = await operate("GetStatus");
  await guest.sh(`jaah run work --session other --detach -- ${agent}`, { user: "bob" });
  await guest.event("other", "session_start", home);

  await guest.sh("touch ~bob/finish");
  await first;
  await guest.until("! systemctl is-active first");
  await guest.sh("touch /srv/agents/other.mjs.go");
  expect((await guest.event("other", "session_end", home)).data).toMatchObject({ outcome: "settled" });
  expect((await operate("GetStatus")).pid).toBe(pid);
});

test("the manual's user unit takes the on-demand service's place, and jaah starts it when it is stopped", async () => {
  const [install] = commandsOf("operating.md", "A user unit");
  await guest.sh(install, inLogin);
  expect(await cgroupOfService()).toMatch(/user@\d+\.service\/.*\/jaahd\.service/);

  const report = await guest.sh("systemctl --user stop jaahd; jaah doctor --format json", inLogin);
  expect(lifetimeIn(report)).toMatchObject({ status: "ok", detail: "in jaahd.service" });
});

test("the manual's timer starts a batch, whose run outlives the timer's unit", async () => {
  const agent = await guest.agent("night", { prompt: (a) => a.gate("go").then(() => a.say("Done.")) });
  const task = `[[tasks]]\nid = "tax"\nprompt = "Go."\nargv = ${JSON.stringify(agent.split(" "))}\n`;
  await guest.write("/home/bob/my app/night.toml", task, { user: "bob" });
  const [install] = commandsOf("operating.md", "A nightly timer");
  await guest.sh(`systemctl --user disable --now jaahd; cd "my app"\n${install}`, inLogin);
  expect(await guest.sh("systemctl --user list-timers", inLogin)).toMatch(/02:00:00.*jaah-night\.timer/);

  // Night falls: systemd makes up for a time that it finds it has missed.
  await guest.sh(
    `systemctl --user stop jaah-night.timer
    touch --date '2 days ago' ~/.local/share/systemd/timers/stamp-jaah-night.timer
    systemctl --user start jaah-night.timer`,
    inLogin,
  );
  const id = await guest.until(`ls ${home}/sessions | grep tax`);
  await guest.until("systemctl --user is-active jaah-night | grep -x inactive", inLogin);
  expect(await guest.sh("systemctl --user show jaah-night --property Result", inLogin)).toBe(
    "Result=success",
  );

  await guest.sh("touch /srv/agents/night.mjs.go");
  await guest.event(id, "assistant_message", home);
  const { session } = await operate("GetSession", { sessionId: id });
  expect(session).toMatchObject({ attempt: 1, labels: { batch: "night" } });
  expect(await cgroupOfService()).toMatch(/jaahd-\w+\.scope/);
});
