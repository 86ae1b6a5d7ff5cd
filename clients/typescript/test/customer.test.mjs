import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { localTool } from "@signoff/client";
import { app, approve, code, lose, newTask, signoff, through, unique } from "./support.mjs";

function start(client = app, options = {}) {
  const actor = unique("user-");
  const task = newTask(signoff, actor);
  const user = client.customer(actor, options);
  const asked = async (tool = "mail", args = { to: "li@example.com", body: unique() }) =>
    user.card((await task.call(tool, args)).id);
  return { task, user, asked };
}

describe("an app's user", { concurrency: 4 }, () => {
  test("follows a request through their own yes and the staff's, whatever answers are lost", async () => {
    const flaky = (forward) => (requests.length % 2 ? lose(forward) : forward());
    const { client, requests } = through(flaky, {}, process.env.SIGNOFF_APP_TOKEN);
    const { user, asked } = start(client);
    const [{ id }, stop, seen] = [await asked("close_account", { name: unique() }), new AbortController(), new Set()];
    for await (const { cards } of user.follow({ signal: stop.signal })) {
      for (const card of cards.filter(({ status }) => !seen.has(status))) {
        seen.add(card.status);
        if (card.status === "needs_confirmation") await user.confirm(card);
        if (card.status === "waiting_for_staff") await signoff.wait(await approve(id));
        if (!card.open) stop.abort();
      }
    }
    assert.deepEqual([...seen], ["needs_confirmation", "waiting_for_staff", "done"]);
  });

  test("declines, corrects and changes their mind", async () => {
    const { task, user, asked } = start(app, { language: "zh-CN" });
    const card = await asked();
    assert.equal(card.language, "zh-Hans");
    await user.seen(card);
    const corrected = await user.correct(card, { to: "mei@example.com", body: unique() });
    const next = await user.card((await signoff.wait(corrected.id, { timeoutMs: 0 })).id);
    await assert.rejects(user.confirm({ ...next, plan_hash: card.plan_hash }), code("plan_changed"));
    assert.equal((await signoff.action(next.id)).editors.length, 1);
    assert.equal((await user.decline(next)).code, "declined");
    assert.equal((await signoff.wait((await user.reconsider(next)).id)).result, "sent to mei@example.com");

    const other = await asked("close_account", { name: unique() });
    await user.confirm(other);
    await user.withdraw(other);
    assert.deepEqual(
      (await user.cards({ open: true })).map(({ status }) => status),
      ["needs_confirmation"],
    );
    await user.decline(other, { reason: "Not today." });
    assert.match((await signoff.action(other.id)).message, /Not today/);
    assert.equal((await user.lift(other)).code, "lifted");
    assert.equal((await user.resume(task.id)).control, "agent");
  });

  test("drops a part of a batch", async () => {
    const { task, user } = start();
    const schema = { type: "object", properties: { to: { type: "array" } } };
    const tool = localTool({
      name: unique("invite_"),
      schema,
      effects: "external",
      batch: "to",
      run: ({ to }) => to[0],
    });
    const { action } = await task.run(tool, { to: ["a", "b"] });
    await user.narrow(action, ["a"]);
    await user.confirm((await task.resume(tool, action)).action);
    assert.deepEqual((await task.resume(tool, action)).value, ["b"]);
  });

  test("answers a question, for which an update has waited", async () => {
    const { task, user } = start();
    const { cursor, cards } = await user.updates();
    assert.deepEqual([cards, (await user.updates({ cursor, timeoutMs: 20 })).cards], [[], []]);
    const waiting = user.updates({ cursor });
    const question = await task.ask("Which order?", {
      form: { type: "object", properties: { id: { type: "integer" } } },
    });
    await user.answer((await waiting).cards[0], { id: 2n ** 60n + 1n });
    assert.deepEqual((await signoff.waitForAnswer(question)).answer, { id: 2n ** 60n + 1n });
  });

  test("can neither see nor decide another's request", async () => {
    const [card, { user }] = [await start().asked(), start()];
    await assert.rejects(user.card(card.id), code("not_found"));
    await assert.rejects(user.confirm(card), { name: "SignoffError" });
    assert.deepEqual([await user.cards(), (await signoff.action(card.id)).state], [[], "awaiting_approval"]);
    assert.throws(() => app.customer(undefined), code("actor_required"));
  });
});
