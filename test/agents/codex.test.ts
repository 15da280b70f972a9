import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { proveCatalogue } from "./proof.js";
import { callOf, choicesInRefusal, runWith } from "./scenarios/settings.js";

const stageAgent = await proveCatalogue("codex");

test("codex calls the very model that is named, listed or not, at its own effort or the one that is named", async () => {
  const stage = await stageAgent();
  await stage.addAccount("work");
  const listed = "gpt-6-luna";

  const first = await callOf(stage, runWith(stage, "s", "--model", listed));
  const second = await callOf(stage, ["resume", "s", "Again", "--effort", "high"]);
  const third = await callOf(stage, runWith(stage, "unlisted", "--model", "my-gateway-gpt"));

  // In Codex's own list this model's effort is medium, and that of its default model is low.
  expect(first).toMatchObject({ model: listed, body: { reasoning: { effort: "medium" } } });
  expect(second).toMatchObject({ model: listed, body: { reasoning: { effort: "high" } } });
  expect(third.model).toBe("my-gateway-gpt");
  expect(await choicesInRefusal(stage, "--effort", "heroic")).toContain("high");
});

test("codex's question is shown in its own words wherever a person may see it", async () => {
  const stage = await stageAgent();
  await stage.addAccount("work");
  stage.model.script({ act: { ask: "Ship it?", options: ["Yes", "No"] } }, { say: "Shipped." });

  await stage.jaah(runWith(stage, "s", "--detach"));
  const { data: request } = await stage.event("s", "user_input_request");

  for (const view of [["requests"], ["show", "s"], ["events", "s"]])
    expect(await stage.jaah(view), view[0]).toContain("Ship it?");
  await stage.jaah(["answer", request.request_id, "Yes"]);
  await stage.jaah(["wait", "s"]);
});

// To the kernel the second is root, if root runs the test. The sandbox then covers /proc/sys, and no other /proc can be made.
test.each([
  ["an ordinary user", { asOrdinaryUser: true }],
  ["the test's user", {}],
])("codex has its own sandbox inside the run's, and asks to leave it, as %s", async (_who, user) => {
  const stage = await stageAgent(user);
  await stage.addAccount("work");
  stage.model.script(
    { act: { run: "touch confined; echo $((6 * 7))nd-street" } },
    { act: { run: "touch harmless", unconfined: true } },
    { act: { run: "touch ran; git push", unconfined: true } },
    { say: "Done." },
  );

  await stage.jaah(runWith(stage, "s", "--sandbox", "--ask-before", "publish", "--detach"));
  const listed = () => stage.jaah(["requests", "--format", "json"]);
  await expect.poll(listed, { interval: 500 }).toContain("git push");
  await stage.jaah(["answer", JSON.parse(await listed()).request_id, "reject_once"]);
  await stage.node.jaah(["wait", "s"]);

  const { body } = stage.model.calls.filter(({ isTurn }) => isTurn)[1];
  for (const text of ["Read-only file system", "42nd-street"]) expect(body).toContain(text);
  expect(readdirSync(stage.worktree)).toEqual([".git", "harmless", "notes.txt"]);
  expect(stage.finished("s", "approval_request").at(-1).data.decision).toBe("decline");
});
