// The kernel kills the largest process of a cgroup that is out of memory. In a build of many small compilers that
// would be the agent. So its commands get a handicap, just enough to put each of them before the agent.
import { pidsIn } from "../../services/shared/linux/cgroup.js";
import { programsIn } from "../../services/shared/linux/cgroup-attempt.js";
import { memoryOf, oomScoreOf, raiseOomScore } from "../../services/shared/linux/process-usage.js";

const highestScore = 1000;

/** Covers the agent's growth between two looks, and the page tables that the kernel counts too. */
const margin = 20;

/** Call it when only the agent and its servers run. It gives what ranks the processes that have come since. */
export function spareAgent(cgroup: string, limitBytes: number): () => void {
  const programs = programsIn(cgroup);
  let agentPids = pidsIn(programs);
  return () => {
    const pids = pidsIn(programs);
    agentPids = agentPids.filter((pid) => pids.includes(pid));
    const commandPids = pids.filter((pid) => !agentPids.includes(pid));
    if (commandPids.length === 0 || agentPids.length === 0) return;
    const scores = agentPids.map(
      (pid) => oomScoreOf(pid) + (highestScore * memoryOf(pid).resident) / limitBytes,
    );
    const score = Math.min(highestScore, Math.ceil(Math.max(...scores)) + margin);
    for (const pid of commandPids) raiseOomScore(pid, score);
  };
}
