import { expect, inject, test } from "vitest";
import { guest } from "./shared-guest.js";

const asAlice = { user: "alice" };

test("after the manual's set-up the service answers at once, and hosts run as run_as", () => {
  expect(inject("setUpOutput")).toMatch(/Hosts run as\s+jaah-agent/);
});

test("the unit is ready only when the service listens, and a start that fails says so", async () => {
  await guest.sh("cp /etc/jaah/config.toml /root/config.toml; echo 'run_ass = 1' >>/etc/jaah/config.toml");
  const refused = await guest.run("systemctl restart jaahd");
  await guest.sh("cp /root/config.toml /etc/jaah/config.toml");
  expect(refused.code).toBe(1);
  await guest.until("journalctl -u jaahd | grep run_ass");

  await guest.sh("systemctl restart jaahd; socat -u /dev/null UNIX:/run/jaah/operator.sock");
});

test("an operator's run waits for the system's service while that is away, and gets no private one", async () => {
  const agent = await guest.agent("whoami", { prompt: (a) => a.say(a.cp.execSync("id -un").toString()) });
  // The least that can tell of the deployment: early in a boot, with a config.toml that only root reads.
  await guest.sh("systemctl stop jaahd; rm -r /run/jaah; chmod 600 /etc/jaah/config.toml");
  const running = guest.sh(`jaah run hi --cwd /tmp --format quiet -- ${agent} 2>stderr`, asAlice);
  await guest.until('grep -s "Waiting for the system\'s service" ~alice/stderr');
  await guest.sh("systemctl start jaahd; chmod 644 /etc/jaah/config.toml");

  expect(await running).toBe("jaah-agent");
  expect((await guest.run("test -e ~alice/.local/state/jaah")).code).toBe(1);
});

test("an operator whose login is older than their membership is told so", async () => {
  const oldLogin = "HOME=~alice setpriv --reuid alice --regid alice --clear-groups";
  expect(await guest.run(`${oldLogin} jaah ps`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Log in again, or run: newgrp jaah"),
  });
});
