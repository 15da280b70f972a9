import { spawn } from "node:child_process";
import { messageOf } from "../../shared/base/errors.js";
import { note } from "../terminal/output.js";

/** Opens `$BROWSER`, or the desktop's browser. With neither, the address is never made. */
export function openBrowser(addressOf: () => string): void {
  const { BROWSER, DISPLAY, WAYLAND_DISPLAY } = process.env;
  const program = BROWSER || (DISPLAY || WAYLAND_DISPLAY ? "xdg-open" : undefined);
  if (program === undefined) return;
  const fail = (cause: string): void =>
    note(`jaah: cannot open a browser (${cause}); open the link yourself`);
  // In a session of its own, so that Ctrl-C here does not close a browser with other tabs.
  spawn(program, [addressOf()], { stdio: "ignore", detached: true })
    .on("error", (error) => fail(messageOf(error)))
    .on("exit", (code) => code && fail(`${program} exited with code ${code}`))
    .unref();
}
