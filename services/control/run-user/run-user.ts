import { type ChildProcessWithoutNullStreams, execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chown, mkdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { messageOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import { readText, readTextFile } from "../../shared/base/text-file.js";
import { allowListed, type Environment } from "../../shared/launch/environment.js";
import { spawnTethered } from "./tether.js";

/** The user that hosts run as. Whatever a launch names is touched with this user's rights and no more. */
export interface RunUser {
  uid: number;
  /** Set in the system deployment, where it is not the service's own user. */
  name?: string;
  /** The variables that its programs get. */
  env(): Environment;
  /** For `spawn`. */
  identity: { uid?: number; gid?: number };
  /** A caller's allow-listed variables, as they suit this user. */
  environment(caller: Environment): Environment;
  readText(path: string, maxBytes: number): Promise<string>;
  isDirectory(path: string): Promise<boolean>;
  /** Runs a program and gives its stdout. The error of a failure is its stderr. */
  exec(argv: [string, ...string[]], timeoutMs: number): Promise<string>;
  /** Starts a program, with more variables. It ends with its children when its pipes close, and so with the service. */
  spawn(argv: [string, ...string[]], moreEnv: Environment): ChildProcessWithoutNullStreams;
  /** The same user, whose programs get these variables in place of the service's. */
  withEnvironment(env: Environment): RunUser;
  /** Makes a folder that belongs to this user. */
  makeFolder(path: string): Promise<void>;
}

/** The folder in which a session's host and agent may write. */
export function workDirOf(stateDir: string, sessionId: string): string {
  return join(stateDir, "work", sessionId);
}

/** Applied to the variables of each program as it starts. */
type Narrowing = (env: Environment) => Environment;

const unchanged: Narrowing = (env) => env;

export function ownUser(env: Environment = allowListed(process.env), narrow: Narrowing = unchanged): RunUser {
  return {
    uid: process.geteuid?.() ?? -1,
    env: () => narrow(env),
    identity: {},
    environment: (caller) => caller,
    async readText(path: string, maxBytes: number): Promise<string> {
      // Opening a pipe that nobody writes to would hold a thread of the service for ever.
      const found = await stat(path).catch(() => undefined);
      if (found && !found.isFile()) throw new Error(`${path}: it is not a regular file`);
      return readTextFile(path, maxBytes);
    },
    isDirectory: (path) =>
      stat(path).then(
        (found) => found.isDirectory(),
        () => false,
      ),
    exec: (argv, timeoutMs) => exec(argv, { timeout: timeoutMs, env: narrow(env) }),
    spawn: spawnWith(() => ({ cwd: "/", env: narrow(env) })),
    withEnvironment: (given) => ownUser(given, narrow),
    async makeFolder(path: string): Promise<void> {
      await mkdir(path, { recursive: true, mode: 0o700 });
    },
  };
}

/** The system deployment's user. Files are read by a child process, so the kernel checks that user's rights. */
export function otherUser(name: string, narrow: Narrowing = unchanged): RunUser {
  const [, , uidText, gidText, , home = "/"] = lookUp("passwd", name);
  const identity = { uid: Number(uidText), gid: Number(gidText) };
  if (identity.uid === 0 || identity.gid === 0)
    throw new Error(`run_as must be unprivileged, and ${name} is not`);

  function environment(caller: Environment): Environment {
    const kept = Object.entries(caller).filter(([variable]) => !/^(XDG_|TMPDIR$)/.test(variable));
    return { ...Object.fromEntries(kept), HOME: home, USER: name, LOGNAME: name };
  }
  const ownEnv = environment(allowListed(process.env));
  const options = (env: Environment = ownEnv): { cwd: string; env: Environment } => ({
    ...identity,
    cwd: "/",
    env: narrow(env),
  });

  const user: RunUser = {
    uid: identity.uid,
    name,
    env: () => narrow(ownEnv),
    identity,
    environment,
    async readText(path: string, maxBytes: number): Promise<string> {
      // A pipe that nobody writes to would hold the launch until the deadline. If `find` fails, `cat` says why.
      const irregular = ["find", "-L", path, "-maxdepth", "0", "!", "-type", "f"] as const;
      if (await exec([...irregular], { ...options(), timeout: limits.childCommandMs }).catch(() => ""))
        throw new Error(`${path}: it is not a regular file`);
      const cat = spawn("cat", ["--", path], {
        ...options(),
        timeout: limits.childCommandMs,
        killSignal: "SIGKILL",
      });
      cat.stdin.end();
      const reads = [readText(cat.stdout, path, maxBytes), text(cat.stderr), once(cat, "close")] as const;
      const [content, complaint, [code]] = await Promise.all(reads);
      if (code !== 0)
        throw new Error(`the user ${name} cannot read it: ${complaint.replace(/^cat: /, "").trim() || path}`);
      return content;
    },
    isDirectory: (path) =>
      exec(["test", "-x", `${path}/.`], { ...options(), timeout: limits.childCommandMs }).then(
        () => true,
        () => false,
      ),
    exec: (argv, timeoutMs) => exec(argv, { ...options(), timeout: timeoutMs }),
    spawn: spawnWith(options),
    withEnvironment: (env) => ({
      ...user,
      env: () => narrow(env),
      spawn: spawnWith(() => options(env)),
      exec: (argv, timeoutMs) => exec(argv, { ...options(env), timeout: timeoutMs }),
    }),
    async makeFolder(path: string): Promise<void> {
      await mkdir(path, { recursive: true, mode: 0o700 });
      await chown(path, identity.uid, identity.gid);
    },
  };
  return user;
}

/** The id of the operator group. The user that agents run as must not be in it, or they could reach its socket. */
export function operatorGid(group: string, user: RunUser): number {
  const { gid, includes } = groupNamed(group);
  if (includes(user))
    throw new Error(
      `system.run_as: ${user.name} is in the operator group ${group}; choose another user or group`,
    );
  return gid;
}

export function groupNamed(group: string): { gid: number; includes(user: RunUser): boolean } {
  const [, , gidText, members = ""] = lookUp("group", group);
  const gid = Number(gidText);
  // `run_as` may be a uid, and a group lists names.
  const isListed = (name: string): boolean => members.split(",").includes(lookUp("passwd", name)[0] ?? name);
  return {
    gid,
    includes: ({ name, identity }) => identity.gid === gid || (name !== undefined && isListed(name)),
  };
}

/** The fields of a user or a group, from wherever this machine keeps them. */
function lookUp(database: "passwd" | "group", name: string): string[] {
  try {
    return execFileSync("getent", [database, "--", name], { encoding: "utf8" }).trim().split(":");
  } catch {
    throw new Error(`there is no ${database === "passwd" ? "user" : "group"} ${JSON.stringify(name)}`);
  }
}

function spawnWith(options: () => { cwd: string; env: Environment }): RunUser["spawn"] {
  return (argv, moreEnv) => {
    const given = options();
    return spawnTethered(argv, { ...given, env: { ...given.env, ...moreEnv } });
  };
}

async function exec([command, ...args]: [string, ...string[]], options: object): Promise<string> {
  try {
    const settings = {
      ...options,
      killSignal: "SIGKILL",
      maxBuffer: limits.frameBytes,
      encoding: "utf8",
    } as const;
    return (await promisify(execFile)(command, args, settings)).stdout;
  } catch (error) {
    throw new Error((error as { stderr?: string }).stderr?.trim() || messageOf(error));
  }
}
