import { sendDatagram } from "./libc.js";

/** Tells systemd that a unit of `Type=notify` has started, as sd_notify(3) does. Elsewhere it does nothing. */
export function notifyReady(): void {
  const address = process.env.NOTIFY_SOCKET;
  if (address) sendDatagram(address.replace(/^@/, "\0"), "READY=1");
}
