// What tests do in a guest, on top of one function that runs a program there as root.
import { guestFiles } from "./payload.js";

export function guestCommands(exec) {
  /** Runs a bash script, which stops at its first failure. A `user` gets it with no session, unless `login`. */
  function run(script, { user, login = false } = {}) {
    if (user === undefined) return exec(["bash", "-ec", script]);
    if (login) return exec(["runuser", "--login", user, "--shell", "/bin/bash", "-c", `set -e\n${script}`]);
    return exec(["runuser", "--user", user, "--", "bash", "-ec", `cd\n${script}`]);
  }

  /** Gives the trimmed output of a script that must succeed. */
  async function sh(script, options) {
    const { code, stdout, stderr } = await run(script, options);
    if (code !== 0) throw new Error(`${script}\nexited with ${code}:\n${stdout}${stderr}`);
    return stdout.trim();
  }

  /** Runs a script again and again in the guest, which costs less than a call for each look, and gives its output. */
  function until(script, options) {
    const limit = `[ $SECONDS -lt 120 ] || { echo "gave up waiting" >&2; exit 1; }`;
    return sh(`until found=$(${script}\n); do ${limit}; sleep 0.3; done; echo "$found"`, options);
  }

  /** Writes a text of up to 90 kB, and the folders above it. */
  function write(path, text, options) {
    const encoded = Buffer.from(text).toString("base64");
    return sh(`mkdir -p "$(dirname "${path}")"; echo ${encoded} | base64 -d >"${path}"`, options);
  }

  /** Writes a script as for `scriptedAgent`, and gives the command line of its agent. */
  async function agent(name, script) {
    const members = Object.entries(script).map(
      ([key, value]) =>
        `${JSON.stringify(key)}: ${typeof value === "function" ? value : JSON.stringify(value)}`,
    );
    const path = `/srv/agents/${name}.mjs`;
    await write(path, `export default {\n${members.join(",\n")}\n};\n`);
    await sh(`install -m 666 /dev/null ${path}.journal`);
    return `/usr/local/bin/node ${guestFiles}/scripted-agent.mjs ${path}`;
  }

  return { run, sh, until, write, agent };
}
