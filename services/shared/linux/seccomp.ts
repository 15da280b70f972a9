// A seccomp filter for what namespaces leave open. It is classic BPF, as seccomp(2) describes it.
import { constants } from "node:os";

interface Architecture {
  /** Its AUDIT_ARCH value. */
  audit: number;
  /** `socket` and `socketpair`. */
  socketCalls: number[];
  refusedCalls: Record<string, number>;
}

/** It can open a socket without the call that the filter sees. */
const ioUring = { io_uring_setup: 425, io_uring_enter: 426, io_uring_register: 427 };

/** The kernel's keyrings and its log belong to no namespace. The rest is much of the kernel that builds do not need. */
const architectures: Partial<Record<NodeJS.Architecture, Architecture>> = {
  x64: {
    audit: 0xc000003e,
    socketCalls: [41, 53],
    refusedCalls: {
      syslog: 103,
      add_key: 248,
      request_key: 249,
      keyctl: 250,
      perf_event_open: 298,
      bpf: 321,
      userfaultfd: 323,
      ...ioUring,
    },
  },
  arm64: {
    audit: 0xc00000b7,
    socketCalls: [198, 199],
    refusedCalls: {
      syslog: 116,
      add_key: 217,
      request_key: 218,
      keyctl: 219,
      perf_event_open: 241,
      bpf: 280,
      userfaultfd: 282,
      ...ioUring,
    },
  },
};

/** A network namespace confines these. Others, such as AF_VSOCK, reach past it. */
const socketFamilies = { AF_UNIX: 1, AF_INET: 2, AF_INET6: 10, AF_NETLINK: 16 };

/** Calls of the x32 ABI have this bit, and numbers of their own. */
const x32Bit = 0x40000000;

/** Offsets in `struct seccomp_data`. */
const fields = { call: 0, architecture: 4, firstArgument: 16 };

interface Instruction {
  code: number;
  operand: number;
  skipIfTrue?: number;
  skipIfFalse?: number;
}

const opcodes = { load: 0x20, jumpIfEqual: 0x15, jumpIfAtLeast: 0x35, return: 0x06 };
const allow: Instruction = { code: opcodes.return, operand: 0x7fff0000 };

function failWith(errno: number): Instruction {
  return { code: opcodes.return, operand: 0x00050000 + errno };
}

function load(field: number): Instruction {
  return { code: opcodes.load, operand: field };
}

function ifEqual(operand: number, body: Instruction[]): Instruction[] {
  return [{ code: opcodes.jumpIfEqual, operand, skipIfFalse: body.length }, ...body];
}

export function seccompFilter(): Buffer {
  const architecture = architectures[process.arch];
  if (architecture === undefined)
    throw new Error(`the sandbox runs on x64 and arm64, and this is ${process.arch}`);
  // Programs take this for a kernel that was built without the call, and do without.
  const refuse = failWith(constants.errno.ENOSYS);
  const checkFamily = [
    load(fields.firstArgument),
    ...Object.values(socketFamilies).flatMap((family) => ifEqual(family, [allow])),
    failWith(constants.errno.EAFNOSUPPORT),
  ];
  const checkCall = [
    load(fields.call),
    { code: opcodes.jumpIfAtLeast, operand: x32Bit, skipIfFalse: 1 },
    refuse,
    ...Object.values(architecture.refusedCalls).flatMap((call) => ifEqual(call, [refuse])),
    ...architecture.socketCalls.flatMap((call) => ifEqual(call, checkFamily)),
    allow,
  ];
  const program = [load(fields.architecture), ...ifEqual(architecture.audit, checkCall), refuse];
  return Buffer.concat(program.map(encode));
}

function encode({ code, operand, skipIfTrue = 0, skipIfFalse = 0 }: Instruction): Buffer {
  const bytes = Buffer.alloc(8);
  bytes.writeUInt16LE(code, 0);
  bytes.writeUInt8(skipIfTrue, 2);
  bytes.writeUInt8(skipIfFalse, 3);
  bytes.writeUInt32LE(operand, 4);
  return bytes;
}
