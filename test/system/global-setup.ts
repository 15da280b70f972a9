// Boots the one guest of this suite, sets it up as the manual says, and serves it to the test files.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { bootGuest } from "./guest.js";
import { commandsOf } from "./manual.js";
import { guestFiles } from "./payload.js";

async function followManual(guest) {
  // The manual's operator, and a user who is none.
  await guest.sh("for name in alice bob; do useradd --create-home --shell /bin/bash $name; done");
  const [install] = commandsOf("guides/team.md", "Install");
  await guest.sh(`cd ${guestFiles}\n${install}`);
  const [setUp] = commandsOf("security.md", "Set up the system deployment");
  return guest.sh(setUp);
}

function serve(guest) {
  return createServer(async (request, response) => {
    const { method, args } = await json(request);
    const reply = await guest[method](...args).then(
      (result) => ({ result }),
      (error) => ({ error: error.message }),
    );
    response.end(JSON.stringify(reply));
  });
}

export default async function setup(project) {
  const guest = await bootGuest({ installed: false });
  try {
    project.provide("setUpOutput", await followManual(guest));
  } catch (error) {
    await guest.stop();
    throw error;
  }

  // Only this user can enter the folder, and so command the guest.
  const dir = mkdtempSync(join(tmpdir(), "jaah-system-"));
  const server = serve(guest).listen(join(dir, "guest.sock"));
  await once(server, "listening");
  project.provide("guestSocket", server.address());

  return async () => {
    server.close().closeAllConnections();
    await guest.stop();
    rmSync(dir, { recursive: true });
  };
}
