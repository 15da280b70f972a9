import { describe, expect, test } from "vitest";
import { awkwardWork, project } from "../landing/project.js";
import { endedRun, startRun } from "./agent.js";
import { button, desktop, expectUsable, field, loseReply, shows, widths } from "./browser.js";
import { stageConsole } from "./stage.js";

const { node, visit } = await stageConsole();

const inWorktree = (repo, launch = {}) => ({ worktree: repo.dir, create_worktree: true, ...launch });
const dialogOf = (page) => page.getByRole("dialog");

describe.each(widths)("on %s", (_, viewport) => {
  test("comments go back as one message, and the next result is approved and landed", async () => {
    const repo = project(node);
    const lines = [
      "sh mkdir src; printf 'const a = 1;\\nconst b = 2;\\n' > src/a.js; echo two > notes",
      "done Add a",
    ];
    const { id, agent } = await startRun(node, lines, inWorktree(repo, { supervision: "task", gate: true }));
    await node.request(id);
    const page = await visit(`/runs/${id}/changes`, {
      viewport,
      colorScheme: viewport === desktop ? "dark" : "light",
    });
    await shows(page.locator(".line.added .hljs-keyword"), "const");
    await shows(page, "a line's number to comment");
    await button(page, "Comment on line 1").first().click();
    await button(page, "Comment on line 2").click({ modifiers: ["Shift"] });
    await page.keyboard.type("Name them better");
    if (viewport === desktop) await button(page, "Split").click();
    await button(page, "Comment on removed line 1").press("Enter");
    await page.keyboard.type("Why?");
    await page.reload();
    expect(await field(page, "Your comment on lines 1-2").inputValue()).toBe("Name them better");
    expect(await page.locator(".pair").count()).toBe(viewport === desktop ? 3 : 0);
    await expectUsable(page);

    await button(page, "Request changes 2").click();
    await field(page, "What should change").fill("sh echo three > notes\ndone Add a, again");
    await button(page, "Send to the agent").click();
    await expect.poll(() => agent.prompts().length).toBe(2);
    expect(agent.prompts()[1]).toContain(
      "notes, removed line 1:\n```diff\n-one\n```\nWhy?\n\nsrc/a.js, lines 1-2:\n```diff\n+const a = 1;\n+const b = 2;\n```\nName them better",
    );

    await shows(page.getByRole("article"), "Add a, again");
    await page.getByRole("link", { name: "2 files changed" }).click();
    await shows(page.locator(".line.added"), "three");
    await button(page, "Approve").click();
    await button(page, "Land").click();
    await field(page, "Squash onto main").check();
    expect(await page.getByLabel("Commit message").getAttribute("placeholder")).toBe("Add a, again");
    await page.getByLabel("Commit message").fill("Add the letter a");
    await expectUsable(page);
    await button(dialogOf(page), "Land").click();
    await shows(dialogOf(page), "Squashed onto main");
    expect(repo.sh("git log -1 --format=%s; cat notes")).toBe("Add the letter a\nthree");
  });
});

test("an approval and a landing are of the result on the screen, and no later one", async () => {
  const repo = project(node);
  const { id } = await startRun(
    node,
    ["sh echo two > notes", "done Two"],
    inWorktree(repo, { supervision: "task", gate: true }),
  );
  const first = await node.request(id);
  const page = await visit(`/runs/${id}/changes`, { withFailedCalls: true });
  await shows(page.locator(".line.added"), "two");
  await node.steer(id, "sh echo unseen > notes\ndone Three");
  await expect.poll(async () => (await node.request(id)).requestId).not.toBe(first.requestId);
  await shows(page, "The run has a newer result than this one");
  await button(page, "Approve").click();
  await page.getByRole("alert").waitFor();
  expect((await node.session(id)).task.state).toBe("awaiting_approval");

  // The page hears of the run's end, and not that its gate is closed.
  await page.route("**/ListRequests", () => {});
  await node.answer((await node.request(id)).requestId, { gate: "approve" });
  await button(page, "Land").click();
  await field(page, "Merge into main").check();
  await button(dialogOf(page), "Land").click();
  await shows(dialogOf(page), "review it again");
  expect(repo.sh("cat notes")).toBe("one");
  await button(page, "Cancel").click();
  await button(page, "Show the latest").click();
  await shows(page.locator(".line.added"), "unseen");
});

test("a landing that conflicts names the files, changes nothing, keeps its message, and lands after a rebase", async () => {
  const repo = project(node);
  const id = await repo.work("echo theirs > notes");
  repo.sh("echo ours > notes; git commit -qam ours");
  const before = repo.state();
  const page = await visit(`/runs/${id}/changes`);
  await shows(page.locator(".review-bar"), "Not verified");
  await button(page, "Land").click();
  await shows(dialogOf(page), "Not verified");
  await field(page, "Squash onto main").check();
  await page.getByLabel("Commit message").fill("A careful message");
  await button(dialogOf(page), "Land").click();
  await shows(dialogOf(page), "It conflicts, and nothing has changed");
  await shows(dialogOf(page).locator("pre"), "notes");
  expect(repo.state()).toBe(before);

  const list = await page.context().newPage();
  await list.goto(new URL("/", page.url()).href);
  const row = list.locator(`.run-row[href^="/runs/${id}"]`);
  await shows(row, "Conflicts with main");

  await button(page, "Ask the agent to rebase").click();
  await shows(page, "Attempt 2 ended");
  await shows(row, "Not verified");
  await list.close();
  await page.getByRole("link", { name: /^Changes/ }).click();
  await button(page, "Land").click();
  await field(page, "Squash onto main").waitFor();
  await button(dialogOf(page), "Land").click();
  await shows(dialogOf(page), "It has landed");
  expect(repo.sh("git log -1 --format=%s; cat notes")).toBe("A careful message\ntheirs");
});

test("a verdict asks first when comments are unsent, and before it refuses the work", async () => {
  const { id } = await startRun(
    node,
    ["sh echo two > notes", "done Two"],
    inWorktree(project(node), { supervision: "task", gate: true }),
  );
  await node.request(id);
  const page = await visit(`/runs/${id}/changes`);
  await button(page, "Comment on line 1").press("Enter");
  await page.keyboard.type("A blocker");
  await page.keyboard.press("Escape");
  await page.locator(".numbers:focus").waitFor();
  await button(page, "Approve").click();
  await shows(dialogOf(page), "You have 1 unsent comment");
  await button(page, "Cancel").click();
  await page.keyboard.press("i");
  await shows(page, "1 unsent comment on its diff");
  await button(page.getByRole("article", { name: `Gate of ${id}` }), "Do not merge").click();
  await button(page, "Refuse it").click();
  expect((await node.ended(id)).end.cause).toBe("gate_declined");
});

test("a way that failed is not offered first, and a landing goes to no other branch than its dialog named", async () => {
  const repo = project(node);
  const id = await repo.work("echo two > notes");
  repo.sh('git remote add origin "$PWD/no-such-remote"');
  const page = await visit(`/runs/${id}/changes`, { withFailedCalls: true });
  await button(page, "Land").click();
  await field(page, "Push a branch to origin").check();
  await page.route("**/LandRun", (route) => route.abort(), { times: 1 });
  await button(dialogOf(page), "Push").click();
  await shows(dialogOf(page), "The console did not answer");
  await shows(dialogOf(page), "It may have landed all the same");
  await button(page, "Cancel").click();
  await button(page, "Land").click();
  expect(await field(page, "Merge into main").isChecked()).toBe(true);
  await field(page, "Merge into main").check();
  repo.sh("git switch -qc release");
  await button(dialogOf(page), "Land").click();
  await shows(dialogOf(page), "the repository is now on release, and no longer on main");
  expect(repo.sh("git rev-list --count main release; cat notes")).toBe("1\none");
});

test("awkward files each show their own change, the tree reaches the last of 500, and the run is discarded", async () => {
  const repo = project(node);
  const id = await repo.work(
    `${awkwardWork}\nmkdir zz; for n in $(seq 100 599); do seq $n $((n + 9)) > zz/f$n; done`,
  );
  // A poll of the session may meet its removal.
  const page = await visit(`/runs/${id}/changes`, { withFailedCalls: true });
  const tree = page.getByRole("navigation", { name: "Changed files" });
  const diff = page.locator(".diff");
  await tree.locator(".scroller").evaluate((box) => box.scrollTo({ top: 1e9 }));
  await button(tree, /^f599/).click();
  await shows(diff, "608");
  await button(tree, /^with space/).click();
  await shows(diff, "with space");
  expect(await page.locator(".line").count()).toBeLessThan(150);
  await button(tree, /^latin\\351/).waitFor();
  await button(tree, /^blob.bin/).click();
  await expect
    .poll(() => diff.textContent())
    .toMatch(
      /blob\.binnewA binary file.*linknew link.*\+numbers.*new\\nline.*\+b.*notesnow executable.*numbers → renamed numbersrenamed/,
    );

  await button(page, "Discard").click();
  await dialogOf(page).getByRole("status").waitFor();
  await page.route("**/RemoveSession", (route) => loseReply(route).then(() => route.abort()), { times: 1 });
  await button(page, "Discard for good").click();
  await shows(page, `${id} is discarded`);
  await expect(node.session(id)).rejects.toThrow(id);
});

test("a run with no worktree says why it has no diff, and shows its draft once it is removed", async () => {
  const { id } = await endedRun(node, ["go"]);
  const page = await visit(`/runs/${id}/changes`, { withFailedCalls: true });
  await shows(page, "This run has no worktree of its own");
  await page.getByRole("link", { name: "Transcript" }).click();
  await field(page, "Message").fill("A long thought");
  await node.client.removeSession({ sessionId: id });
  await shows(page, "There is no such run");
  await shows(page.locator(".outgoing"), "A long thought");
});
