import { limits } from "../../shared/base/limits.js";

const pollsPerSecond = 5;

/**
 * The service stores the attempt, then listens on its socket, and then closes this script's stdin. If it dies first,
 * the next service either listens or, finding no such attempt, removes the folder.
 */
const script = `
read -r _
polls=0
until test -S "$socket"; do
  test -d "\${socket%/*}" || exit 1
  test $((polls += 1)) -le ${(pollsPerSecond * limits.serviceGoneMs) / 1000} || { echo "no service came to serve $socket" >&2; exit 1; }
  sleep ${1 / pollsPerSecond}
done
exec "$@" </dev/null`;

/** A command that runs only once its attempt is stored, so that there is no guest whose `stop` nobody knows. */
export function heldUntilSocket(command: string[], socket: string): string[] {
  return ["/bin/sh", "-c", `socket=$1; shift${script}`, "launcher", socket, ...command];
}
