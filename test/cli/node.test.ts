import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { jsonLines } from "../support/processes.js";
import { createUser } from "./user.js";

test("neither service verb starts a service, and stop returns once it has gone", async () => {
  const user = createUser();
  expect(await user.jaah(["service", "status"])).toMatchObject({ code: 1, stdout: "" });
  expect((await user.jaah(["service", "stop"])).code).toBe(0);
  expect(readdirSync(user.home)).toEqual([]);

  await user.jaah(["ps"]);
  const [status] = await user.json("service", "status");
  expect(status).toMatchObject({ operator_socket: join(user.home, "operator.sock"), runs: { live: 0 } });
  expect((await user.jaah(["service", "status"])).stdout).toMatch(new RegExp(`Pid +${status.pid}\n`));
  expect((await user.jaah(["service", "stop"])).code).toBe(0);
  expect((await user.jaah(["service", "status"])).code).toBe(1);
});

test("followers ride out a crash and a stop of the service, and repeat nothing", async () => {
  const user = createUser();
  const running = user.start([
    "run",
    "say one",
    "--keep-open",
    "--session",
    "s",
    "--format",
    "json",
    ...user.obliging,
  ]);
  await running.shows("stdout", "turn_end");
  const waiting = user.start(["wait", "s"]);
  const reading = user.start(["events", "s", "--follow"]);
  await reading.shows("stdout", "● one");

  const [{ pid }] = await user.json("service", "status");
  process.kill(pid, "SIGKILL");
  await expect.poll(async () => (await user.json("service", "status"))[0]?.pid ?? pid).not.toBe(pid);
  expect((await user.jaah(["service", "stop"])).code).toBe(0);
  await user.jaah(["steer", "s", "say two"]);
  await reading.shows("stdout", "● two");
  await user.jaah(["close", "s"]);

  expect(jsonLines((await running.done).stdout)).toEqual(await user.json("events", "s"));
  expect((await reading.done).stdout.match(/● \w+/g)).toEqual(["● one", "● two"]);
  expect((await waiting.done).code).toBe(130);
});

test("an account takes a pasted key without what surrounds it, and never shows it", async () => {
  const user = createUser();
  const added = await user.jaah(["accounts", "add", "work"], { input: "\ufeff fake-key-12345\r\n" });
  expect(added.code).toBe(0);
  const folder = join(user.home, "accounts");
  expect(
    readdirSync(folder)
      .map((name) => readFileSync(join(folder, name), "utf8"))
      .join(),
  ).toContain('"fake-key-12345"');
  await user.jaah(["accounts", "add", "mine", "--login-dir", "."]);
  expect(await user.json("accounts", "list")).toMatchObject([
    { slug: "mine", auth_kind: "login", login_dir: user.cwd },
    { slug: "work", auth_kind: "api_key" },
  ]);
  expect((await user.jaah(["accounts", "list"])).stdout).toMatch(/work +any +api_key +ready +stored key\n/);

  const keyed = ["--provider", "claude", "--key-header", "api-key"];
  const other = await user.jaah(["accounts", "add", "other", ...keyed], { input: "fake-key-54321" });
  expect(other.stderr).toContain("jaah run --account other PROMPT");
  expect((await user.jaah(["accounts", "list"])).stdout).toMatch(/other +claude .* stored key in api-key\n/);

  const misplaced = await user.jaah(["accounts", "add", "x", "--key", "fake-key-67890"]);
  expect(misplaced).toMatchObject({ code: 2, stderr: expect.not.stringContaining("fake-key") });
  expect((await user.jaah(["accounts", "add", "empty"])).code).toBe(2);
  expect((await user.jaah(["accounts", "remove", "work"])).code).toBe(0);
  expect((await user.jaah(["accounts", "remove", "work"])).code).toBe(2);
});

test("usage sums what agents reported, and prune removes only when it is no dry run", async () => {
  const user = createUser();
  await Promise.all(["a", "b"].map((id) => user.jaah(["run", "spend", "--session", id, ...user.obliging])));
  expect((await user.jaah(["usage"])).stdout).toMatch(/\ntotal +2,400 +- +- +68 +\$0\.50 +-\n$/);
  expect(await user.json("usage", "--by", "account")).toMatchObject([
    { key: null, usage: { input_tokens: 2400 } },
  ]);

  expect(await user.json("prune")).toEqual([]);
  expect((await user.jaah(["prune", "--older-than", "0s", "--dry-run"])).stdout).toContain(
    "would remove a\n",
  );
  expect(await user.json("prune", "--older-than", "0s")).toMatchObject([
    { removed: true },
    { removed: true },
  ]);
  expect((await user.jaah(["show", "a"])).code).toBe(4);
});

test("providers lists the agents of config.toml too, and what is not supported", async () => {
  const user = createUser();
  user.write(
    join(user.home, "config.toml"),
    `[agents.mine]\ncommand = ${JSON.stringify(user.obliging.slice(1))}\n`,
  );
  expect((await user.jaah(["providers"])).stdout).toMatch(
    /mine · installed.*Every agent.*container.*login.s folder stays outside/s,
  );
  const [overview, full] = [await user.jaah(["providers"]), await user.jaah(["providers", "codex"])];
  expect(overview.stdout).toMatch(/\ncodex · .*\n(?: {2}.*\n)*? {2}partial +.*interrupt/);
  expect(overview.stdout).not.toContain("The turn ends");
  expect(full.stdout).toContain("The turn ends");
  expect(await user.json("providers")).toContainEqual(
    expect.objectContaining({ name: "demo", installed: true }),
  );
  expect((await user.jaah(["run", "say mine", "--agent", "mine", "--format", "quiet"])).stdout).toBe(
    "mine\n",
  );
});

test("doctor passes a sound set-up, names a key's variable but not its value, and fails on a problem", async () => {
  const user = createUser();
  user.write(join(user.home, "config.toml"), "max_runs = [");
  expect(await user.jaah(["doctor"])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/✗ service.*config\.toml/),
  });

  user.write(join(user.home, "config.toml"), "");
  const sound = await user.jaah(["doctor"], { env: { OPENAI_API_KEY: "fake-key-12345" } });
  expect(sound).toMatchObject({ code: 0, stdout: expect.stringMatching(/! environment.*OPENAI_API_KEY/) });
  expect(sound.stdout).not.toContain("fake-key");

  const gitConfig = join(user.node.env.HOME, ".gitconfig");
  user.write(gitConfig, "[user]\nuseConfigOnly = true\n");
  expect((await user.jaah(["doctor"])).stdout).toMatch(/! git .*does not know who you are/);
  user.write(gitConfig, "[user]\nname = Ada\nemail = ada@example.com\n");

  chmodSync(user.home, 0o755);
  expect((await user.json("doctor")).filter(({ status }) => status !== "ok")).toMatchObject([
    { check: "state_folder" },
  ]);

  for (const [text, status] of [
    ["max_runs = 2", "warning"],
    ["max_rums = 2", "problem"],
  ]) {
    user.write(join(user.home, "config.toml"), text);
    expect(await user.json("doctor")).toContainEqual(expect.objectContaining({ check: "config", status }));
  }
});

test("--server drives a node over mutual TLS, and a stranger's certificate fails at once", async () => {
  const [node, visitor] = [createUser(), createUser()];
  const pem = (name) => join(node.cwd, `${name}.pem`);
  for (const name of ["own", "stranger"]) {
    const request = `req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=${name}`;
    const files = [
      "-addext",
      "subjectAltName=IP:127.0.0.1",
      "-out",
      pem(name),
      "-keyout",
      pem(`${name}-key`),
    ];
    execFileSync("openssl", [...request.split(" "), ...files], { stdio: "ignore" });
  }
  const tls = {
    listen: "127.0.0.1:0",
    cert_file: pem("own"),
    key_file: pem("own-key"),
    client_ca_file: pem("own"),
  };
  const settings = Object.entries(tls).map(([key, value]) => `${key} = "${value}"`);
  node.write(join(node.home, "config.toml"), ['pass_env = ["ALWAYS"]', "[tls]", ...settings].join("\n"));
  await node.jaah(["ps"]);
  const url = `https://${(await node.json("service", "status"))[0].tls_address}`;
  const as = (name) => [
    "--server",
    url,
    "--ca",
    pem("own"),
    "--cert",
    pem(name),
    "--key",
    pem(`${name}-key`),
  ];

  expect(
    (await visitor.jaah([...as("own"), "run", "say far", "--format", "quiet", ...node.obliging])).stdout,
  ).toBe("far\n");
  expect(await node.json("ps", "--all")).toHaveLength(1);
  const named = ["run", "say x", "--session", "named", "--env", "NAMED", ...node.obliging];
  await visitor.jaah([...as("own"), ...named], { env: { NAMED: "sent", ALWAYS: "kept here" } });
  await visitor.jaah([...as("own"), "resume", "named", "say y"], { env: { NAMED: "kept here" } });
  const passed = readFileSync(join(node.home, "sessions/named/environment.json"), "utf8");
  expect(JSON.parse(passed).variables).toEqual({ NAMED: "sent" });
  expect(await visitor.jaah(["ps", ...as("stranger")])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("cannot reach"),
  });
  expect((await visitor.jaah(["ps", "--server", url])).code).toBe(2);
  expect(readdirSync(visitor.home)).toEqual([]);
});
