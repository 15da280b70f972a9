import { expect, onTestFinished, test } from "vitest";
import { commandsOf } from "./manual.js";
import { guest } from "./shared-guest.js";

const guide = (heading, language?) => commandsOf("guides/team.md", heading, language);

test("the team's guide takes a new operator to a run in the team's clone, within the node's limits", async () => {
  const agent = await guest.agent("team", {
    prompt: (a) => {
      a.fs.writeFileSync("fixed.txt", "fixed\n");
      const cgroup = a.fs.readFileSync("/proc/self/cgroup", "utf8").trim().slice("0::".length);
      a.note(a.cp.execSync(`id -un; cat /sys/fs/cgroup${cgroup}/../memory.max`).toString());
      a.say("Done.");
    },
  });
  // It stands in for the real agent, which could reach no model here.
  await guest.write("/usr/local/bin/claude-agent-acp", `#!/bin/sh\nexec ${agent}\n`);
  await guest.sh(`chmod +x /usr/local/bin/claude-agent-acp
    useradd --create-home --shell /bin/bash carol
    git init --quiet /root/origin
    git -C /root/origin -c user.name=Root -c user.email=root@guest commit --quiet --allow-empty -m Begin`);

  await guest.write("/root/shared.toml", guide("Share the machine", "toml")[0]);
  await guest.sh("cp /etc/jaah/config.toml /root/plain.toml");
  onTestFinished(() => guest.sh("cp /root/plain.toml /etc/jaah/config.toml; systemctl restart jaahd"));
  await guest.sh("cat /root/shared.toml /root/plain.toml >/etc/jaah/config.toml; systemctl restart jaahd");

  await guest.sh(`echo fake-key-of-the-team | {\n${guide("People and keys")[0]}}`);
  const [clone, startRun] = guide("A repository");
  await guest.sh(`url=/root/origin\n${clone}`);
  const [id, ...table] = (await guest.sh(startRun, { user: "carol" })).split("\n");
  expect(table.join()).toContain(id);

  expect((await guest.event(id, "session_end")).data).toMatchObject({ outcome: "settled" });
  expect(await guest.sh("cat /srv/agents/team.mjs.journal")).toContain(`jaah-agent\\n${4 * 2 ** 30}\\n`);
  expect(await guest.sh(`cat /var/lib/jaah/work/${id}/tree/fixed.txt`)).toBe("fixed");
});
