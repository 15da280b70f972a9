import { closeSync, readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type { Socket } from "node:net";
import { constants } from "node:os";
import type Koffi from "koffi";

type Call = (...args: unknown[]) => number;

let koffi: typeof Koffi | undefined;

/** Binds a libc function on its first call, so that a program that makes none does not load koffi. */
function bind(prototype: string): Call {
  let call: Call | undefined;
  return (...args) => {
    koffi ??= createRequire(import.meta.url)("koffi") as typeof Koffi;
    call ??= koffi.load(null).func(prototype) as Call;
    return call(...args);
  };
}

const prctl = bind("int prctl(int, unsigned long, unsigned long, unsigned long, unsigned long)");
const getsockopt = bind("int getsockopt(int, int, int, void *, void *)");
const flock = bind("int flock(int, int)");
const waitpid = bind("int waitpid(int, void *, int)");
const prlimit = bind("int prlimit(int, int, void *, void *)");
const fcntl = bind("int fcntl(int, int, long)");
const getxattr = bind("long getxattr(const char *, const char *, void *, size_t)");
const openSocket = bind("int socket(int, int, int)");
const sendto = bind("long sendto(int, const void *, size_t, int, const void *, unsigned int)");

const PR_SET_DUMPABLE = 4;
const PR_SET_CHILD_SUBREAPER = 36;
const SOL_SOCKET = 1;
const SO_PEERCRED = 17;
const SO_PEERPIDFD = 77;
const LOCK_EX = 2;
const LOCK_NB = 4;
const WNOHANG = 1;
const RLIMIT_LOCKS = 10;
const F_SETFD = 2;
const FD_CLOEXEC = 1;
const AF_UNIX = 1;
const SOCK_DGRAM = 2;
const SOCK_CLOEXEC = 0x80000;

/** Throws if a call has failed. The error's `code` is the name of the errno, as in Node's own errors. */
function check(result: number, call: string): void {
  if (result >= 0) return;
  const errno = koffi?.errno();
  const code = Object.entries(constants.errno).find(([, number]) => number === errno)?.[0];
  throw Object.assign(new Error(`${call} failed with ${code ?? `errno ${errno}`}`), { code });
}

/** Closes this process's memory to others of its user, and keeps SIGUSR1 from opening Node's inspector. */
export function shieldProcess(): void {
  process.on("SIGUSR1", () => {});
  check(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0), "prctl");
}

/** Makes this process the parent of its orphaned descendants. */
export function becomeSubreaper(): void {
  check(prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), "prctl");
}

/** Keeps the descriptors that this process was started with from its children. Node does that only for low numbers. */
export function closeInheritedOnExec(): void {
  for (const fd of readdirSync("/proc/self/fd").map(Number)) if (fd > 2) fcntl(fd, F_SETFD, FD_CLOEXEC);
}

/** Collects one child if it has exited. */
export function reap(pid: number): void {
  waitpid(pid, null, WNOHANG);
}

/**
 * Takes an exclusive lock that lasts as long as the descriptor. False if another holder has it. It throws for
 * any other failure, such as a file system without locks.
 */
export function tryLock(fd: number): boolean {
  const result = flock(fd, LOCK_EX | LOCK_NB);
  if (result < 0 && koffi?.errno() === constants.errno.EWOULDBLOCK) return false;
  check(result, "flock");
  return true;
}

/** Node has no public way to a socket's descriptor. */
function descriptorOf(socket: Socket): number {
  return (socket as unknown as { _handle: { fd: number } })._handle.fd;
}

/** Whether the process that connected still owns its pid. Before Linux 6.5 nobody can tell, and it says yes. */
export function peerOwnsItsPid(socket: Socket): boolean {
  const pidfd = new Int32Array(1);
  if (getsockopt(descriptorOf(socket), SOL_SOCKET, SO_PEERPIDFD, pidfd, Uint32Array.of(4)) < 0) {
    return koffi?.errno() === constants.errno.ENOPROTOOPT;
  }
  const [fd = -1] = pidfd;
  try {
    return !/^Pid:\s+-1$/m.test(readFileSync(`/proc/self/fdinfo/${fd}`, "utf8"));
  } finally {
    closeSync(fd);
  }
}

/** The process at the other end of a Unix socket, as it was when it connected. */
export function peerCredentials(socket: Socket): { pid: number; uid: number; gid: number } {
  const fd = descriptorOf(socket);
  const ucred = new Uint32Array(3);
  check(getsockopt(fd, SOL_SOCKET, SO_PEERCRED, ucred, Uint32Array.of(ucred.byteLength)), "getsockopt");
  const [pid = 0, uid = -1, gid = -1] = ucred;
  return { pid, uid, gid };
}

/**
 * Marks a process and all that descend from it, through `setsid` and `env -i` too. The kernel has not
 * enforced RLIMIT_LOCKS since 2.4, and shows it to all in /proc, so the sweep reads nobody's environment.
 * False where the hard limit is too low to hold the marker, or the process may not be changed.
 */
export function setMarker(marker: bigint, pid: number = process.pid): boolean {
  const limit = new BigUint64Array(2);
  if (prlimit(pid, RLIMIT_LOCKS, null, limit) < 0) return false;
  limit[0] = marker;
  return prlimit(pid, RLIMIT_LOCKS, limit, null) === 0;
}

export function extendedAttribute(path: string, name: string): string | undefined {
  const value = Buffer.alloc(64);
  const length = getxattr(path, name, value, value.length);
  return length < 0 ? undefined : value.toString("utf8", 0, length);
}

/** Node has no datagrams on Unix sockets. A path that starts with a NUL is an abstract address. */
export function sendDatagram(path: string, text: string): void {
  const address = Buffer.concat([Buffer.from(Uint16Array.of(AF_UNIX).buffer), Buffer.from(path)]);
  const message = Buffer.from(text);
  const fd = openSocket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  check(fd, "socket");
  try {
    check(sendto(fd, message, message.length, 0, address, address.length), "sendto");
  } finally {
    closeSync(fd);
  }
}
