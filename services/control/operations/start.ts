import { create } from "@bufbuild/protobuf";
import type { Launch } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import type { StartSessionRequest } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { type Created, CreatedSchema } from "../../../gen/jaah/store/v1/records_pb.js";
import { profileFor } from "../../shared/agents/registry.js";
import { messageOf, reasonOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import { checkLaunch } from "../../shared/launch/check.js";
import { allowListed, type Environment } from "../../shared/launch/environment.js";
import { hasGuest } from "../../shared/launch/guest.js";
import { invalidLaunch, need } from "../../shared/launch/invalid.js";
import { refuseKeyVariables } from "../../shared/launch/keys.js";
import { soundContext } from "../../shared/traces/trace-context.js";
import { refuseStoredKeys } from "../accounts/key-check.js";
import type { RunUser } from "../run-user/run-user.js";
import { launchFingerprint } from "../session/fingerprints.js";
import { queueIsFull, type RepeatLaunch } from "../session/launch.js";
import { Damage } from "../store/line-file.js";
import type { NewSession, Sessions } from "../store/sessions.js";
import type { Hosts } from "../supervisor/hosts.js";
import { createWorktree, discardWorktree, markReady } from "../worktrees/create.js";
import { type Plan, planWorktree } from "../worktrees/plan.js";
import { newSite } from "../worktrees/site.js";
import { type PassingOptions, valuesToKeep } from "./passed-variables.js";
import { type ResolveOptions, resolveLaunch, withDefaults } from "./resolve-launch.js";
import { checkHostIsMovable, type ResourceOptions, withResources } from "./resource-limits.js";
import { checkConfinement, type SandboxLaunchOptions, withSandboxDefaults } from "./sandbox-launch.js";

export interface StartOptions
  extends ResolveOptions,
    ResourceOptions,
    SandboxLaunchOptions,
    Pick<PassingOptions, "passEnv"> {
  sessions: Sessions;
  hosts: Hosts;
}

/** Stores a launch, which puts it in the queue. With `validate_only` it only refuses what a start would. */
export async function startSession(
  options: StartOptions,
  request: StartSessionRequest,
  actor: string,
): Promise<{ sessionId: string; created: boolean }> {
  const { sessions, accounts, runUser } = options;
  const { launch, hostPid } = request;
  if (launch === undefined) throw invalidLaunch("launch", "is required");
  refuseStoredKeys(accounts, launch, { callerEnv: allowListed(request.callerEnv) });
  checkLaunch(launch);
  need(
    hostPid === undefined || !hasGuest(launch),
    "host_pid",
    "a launch with a launcher or a container gets its host from that; start it with jaah run",
  );

  const { sessionId } = launch;
  const fingerprint = launchFingerprint(launch);
  const check = (): Promise<Checked> =>
    checkStart(options, request, withSandboxDefaults(options, withDefaults(options, launch)), {
      fingerprint,
      actor,
    });
  if (request.validateOnly && !(await sessions.find(sessionId))) {
    const reservation = sessions.queue.reserve();
    if (reservation === undefined) throw queueIsFull();
    reservation.release();
    await check();
    return { sessionId, created: false };
  }
  const created =
    !request.validateOnly && (await sessions.add(sessionId, async () => prepare(options, await check())));
  if (created) return { sessionId, created };

  const { state, damage } = await sessions.read(sessionId);
  if (damage !== undefined) throw new Damage(damage);
  const stored = await sessions.texts.created(state);
  const changedFile = await changedFileOf(runUser, launch, stored.launch);
  await sessions.execute(sessionId, { is: "repeatLaunch", fingerprint, hostPid, changedFile });
  return { sessionId, created };
}

async function changedFileOf(
  runUser: RunUser,
  given: Launch,
  stored?: Launch,
): Promise<RepeatLaunch["changedFile"]> {
  /** A file that is gone, as a temporary one soon is, counts as unchanged. */
  async function hasChanged(path: string, text: string | undefined): Promise<boolean> {
    return path !== "" && (await runUser.readText(path, limits.promptBytes).catch(() => text)) !== text;
  }
  if (await hasChanged(given.promptPath, stored?.prompt)) return "prompt file";
  return (await hasChanged(given.charterPath, stored?.charter)) ? "charter" : undefined;
}

interface Checked {
  created: Created;
  passedEnv: Environment;
  plan?: Plan;
  /** The folders that an agent in a sandbox will write. */
  writable: string[];
}

/** Makes nothing. */
async function checkStart(
  options: StartOptions,
  request: StartSessionRequest,
  given: Launch,
  { fingerprint, actor }: { fingerprint: string; actor: string },
): Promise<Checked> {
  const { sessions, accounts, hosts, runUser, customProfiles } = options;
  const customProfile = customProfiles.get(given.provider);
  const profile = profileFor(given.provider, customProfile);
  const launch = await resolveLaunch(options, withResources(options, given), profile);
  const withProfile = { ...launch, env: { ...customProfile?.env, ...launch.env } };
  refuseKeyVariables(withProfile, profile.placeholders);
  const passedEnv = valuesToKeep(options, { launch, profile }, request.passedEnv);
  refuseStoredKeys(accounts, withProfile, { passedEnv, files: customProfile?.files });
  const offered = Object.keys(request.callerEnv).length > 0 ? request.callerEnv : process.env;
  const callerEnv = runUser.environment(allowListed(offered));

  const writable = await checkConfinement(options, launch, callerEnv);
  const host = request.hostPid === undefined ? undefined : hosts.vet(request.hostPid, runUser.uid);
  if (host) checkHostIsMovable(options, launch, host.pid);
  const site = newSite(runUser.withEnvironment(callerEnv), sessions.folders.stateDir, launch.sessionId);
  const plan = launch.createWorktree ? await planWorktree(site, launch).catch(refuseWorktree) : undefined;
  const created = create(CreatedSchema, {
    launch: { ...launch, worktree: plan?.cwd ?? launch.worktree },
    fingerprint,
    actor,
    callerEnv,
    customProfile,
    host,
    ...soundContext(request),
  });
  return { created, passedEnv, plan, writable };
}

/** The folders are noted last, so that a start which is refused notes none. */
async function prepare({ agentFolders }: StartOptions, checked: Checked): Promise<NewSession> {
  const session = await withWorktree(checked);
  await agentFolders.add(checked.writable).catch(async (error: unknown) => {
    await session.finish?.(false);
    throw error;
  });
  return session;
}

/** A start that fails leaves nothing, so the same launch can be tried again. */
async function withWorktree({ created, passedEnv, plan }: Checked): Promise<NewSession> {
  if (plan === undefined) return { created, passedEnv };
  // What cannot be removed now is at the next try.
  const discard = (): Promise<void> => discardWorktree(plan.site).catch(() => {});
  const worktree = await createWorktree(plan).catch(async (error: unknown) => {
    await discard();
    return refuseWorktree(error);
  });
  const finish = (isStored: boolean): Promise<void> => (isStored ? markReady(plan.site) : discard());
  return { created: { ...created, worktree }, passedEnv, finish };
}

function refuseWorktree(error: unknown): never {
  throw reasonOf(error) ? error : invalidLaunch("create_worktree", messageOf(error));
}
