import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { localTool, NoEffect, Stale, ToolError } from "@signoff/client";
import {
  approve,
  bob,
  code,
  edit,
  lose,
  newTask,
  reaches,
  reject,
  signoff,
  through,
  unique,
  until,
} from "./support.mjs";

/** A tool with a name of its own, which lists the arguments that it ran with. */
function made(options = {}) {
  const [calls, { run = () => "done" }] = [[], options];
  const tool = localTool({
    name: unique("tool_"),
    schema: { type: "object" },
    effects: "reversible",
    ...options,
    run(args, execution) {
      calls.push(args);
      return run(args, execution);
    },
  });
  return { tool, calls };
}

const throwing = (error) => () => {
  throw error;
};

describe("a local tool", { concurrency: 4 }, () => {
  test("runs once after its approval, with the approved arguments and its preview", async () => {
    const { tool, calls } = made({
      effects: "external",
      schema: { type: "object", properties: { z: { maximum: Infinity }, id: {}, at: {}, unit: { default: "USD" } } },
      preview: ({ id, unit, z, at }) => ({
        summary: `Pay ${id * (z / 5n)} in ${unit}${at.getTime() || ""}`,
        targets: [{ type: "order", id }],
      }),
      run: (_, { targets, idempotency_key }) => new Map([[targets[0].id, idempotency_key]]),
    });
    const [task, args] = [newTask(), { z: 5n, id: 2n ** 63n + 1n, at: new Date(0) }];
    const first = await task.run(tool, args, { key: "pay" });

    assert.deepEqual([first.status, first.action.summary, calls], ["waiting", "Pay 9223372036854775809 in USD", []]);
    await assert.rejects(task.run(tool, { id: 1 }, { key: "pay" }), code("key_conflict"));
    await approve(first.action);
    const all = await Promise.all([1, 2, 3].map(() => task.run(tool, args, { key: "pay" })));
    assert.deepEqual(
      all.map(({ status }) => status),
      Array(3).fill("succeeded"),
    );
    assert.deepEqual(calls.map(Object.entries), [Object.entries(args)]);
    assert.equal(all.find(({ value }) => value instanceof Map).value.get(args.id), first.action.idempotency_key);
    assert.deepEqual(all[0].action.result, [[args.id, first.action.idempotency_key]]);
  });

  test("waits for people if asked to, and runs their edit or nothing", async () => {
    const [{ tool, calls }, task] = [made({ effects: "external" }), newTask()];
    const asked = () => until(async () => (await signoff.actions({ task: task.id, state: "awaiting_approval" }))[0]);
    const running = task.run(tool, { to: "a" }, { waitMs: Infinity });
    await edit(await asked(), { to: "b" });
    await approve(await asked());
    assert.match((await running).message, /"b"/);
    const refused = task.run(tool, { to: "c" }, { waitMs: Infinity });
    await reject(await asked());
    assert.deepEqual([(await refused).status, calls], ["unsuccessful", [{ to: "b" }]]);
  });

  test("goes on from an action's id alone, and only in its own task", async () => {
    const [{ tool, calls }, task] = [made({ effects: "external", preview: ({ to }) => ({ summary: to }) }), newTask()];
    const { action } = await task.run(tool, { to: "a" });
    await edit(action, { to: "b" });
    const edited = await task.resume(tool, action.id);
    assert.deepEqual([edited.status, edited.action.summary], ["waiting", "b"]);
    await approve(edited.action);
    await assert.rejects(newTask().resume(tool, action), code("not_found"));
    for (const _ of [1, 2]) assert.equal((await task.resume(tool, action)).value, "done");
    assert.deepEqual(calls, [{ to: "b" }]);
  });

  test("does not run if its facts have changed or cannot be read", async () => {
    let version = 1;
    const preview = () => ({ summary: "Close", targets: [{ type: "account", id: 1, version }] });
    const [{ tool, calls }, task] = [made({ effects: "external", preview }), newTask()];
    await approve((await task.run(tool, {})).action);
    version = 2;
    assert.equal((await task.run(tool, {})).action.state, "stale");
    for (const broken of [throwing(new Error("down")), () => undefined, () => ({ summary: "x", amount: NaN })]) {
      assert.equal((await newTask().run({ ...tool, preview: broken }, {})).action.code, "preview_failed");
    }
    assert.deepEqual(calls, []);
  });

  test("has no effect only if it says so", async () => {
    async function* partly() {
      yield 1;
      throw new NoEffect("Not the second.");
    }
    const cause = new DOMException("late", "TimeoutError");
    for (const [state, options] of [
      ["outcome_unknown", { run: throwing(new Error("boom")) }],
      ["outcome_unknown", { run: throwing(undefined) }],
      ["outcome_unknown", { run: throwing(Object.create(null)), noEffect: throwing(new Error()) }],
      ["outcome_unknown", { run: throwing(new ToolError("No.", { cause })) }],
      ["outcome_unknown", { run: partly }],
      ["errored", { run: throwing(new ToolError("No.")) }],
      ["errored", { run: () => ({ isError: true, content: [{ type: "text", text: "No." }] }) }],
      ["failed", { run: throwing(new NoEffect("No.")) }],
      ["failed", { run: () => new NoEffect("No.") }],
      ["failed", { run: throwing(new RangeError()), noEffect: (error) => error instanceof RangeError }],
      ["failed", { run: throwing(new Error("boom")), effects: "read" }],
      ["stale", { run: throwing(new Stale("Moved.")) }],
    ]) {
      const [{ tool, calls }, task] = [made(options), newTask()];
      const answer = await task.run(tool, {}, { key: "1" });
      const found = answer.action.state === "needs_recovery" ? "outcome_unknown" : answer.action.state;
      assert.deepEqual([answer.status, found], ["unsuccessful", state]);
      await task.run(tool, {}, { key: "1" });
      assert.equal(calls.length, 1);
    }
  });

  test("that gives an iterator has ended when that has", async () => {
    const { tool } = made({
      async *run() {
        yield* [1, 2n ** 60n];
      },
    });
    const { value, action } = await newTask().run(tool, {});
    assert.deepEqual([value, action.result], Array(2).fill([1, 2n ** 60n]));
  });

  test("is kept alive by heartbeats for longer than the gate waits for a report", async () => {
    const { client, requests } = through((forward) => forward());
    const { tool } = made({
      run: () => until(() => requests.filter(({ body }) => body.includes('"running"')).length > 4),
    });
    const { action } = await newTask(client).run(tool, {});
    assert.deepEqual([action.state, action.code], ["succeeded", null]);
  });

  test("does not wait for ever for a report or a heartbeat that gets no answer", async (t) => {
    t.mock.method(console, "error", () => {});
    const silent = [];
    const { client } = through(
      (forward, { path, signal }) => {
        if (!path.endsWith("/reports") || silent.length > 1) return forward();
        silent.push(signal);
        return new Promise((_, reject) => signal.addEventListener("abort", reject));
      },
      { recordForMs: 0 },
    );
    const { action } = await newTask(client).run(made({ run: () => until(() => silent.length) }).tool, {});
    assert.deepEqual([action.code, silent.map(({ aborted }) => aborted)], ["not_recorded", [true, true]]);
    await reaches(action, "succeeded");
  });

  test("is unknown after its timeout, until its late result comes", async () => {
    const { promise, resolve } = Promise.withResolvers();
    const { tool } = made({ timeoutMs: 10, run: (_, { signal }) => promise.then(() => signal.aborted) });
    const { action, status } = await newTask().run(tool, {});
    assert.deepEqual([status, action.done], ["unsuccessful", false]);
    resolve();
    await reaches(action, "succeeded");
    assert.equal((await signoff.action(action.id)).result, true);
  });

  test("has its true outcome recorded after its caller aborts", async () => {
    const [during, before] = [new AbortController(), new AbortController()];
    const { promise, resolve } = Promise.withResolvers();
    const { tool, calls } = made({ run: () => during.abort() ?? promise });
    const { client } = through((forward) => forward().finally(() => before.abort()));
    for (const [task, { signal }, state] of [
      [newTask(), during, "succeeded"],
      [newTask(client), before, "failed"],
    ]) {
      await assert.rejects(task.run(tool, { state }, { signal }), { name: "AbortError" });
      resolve();
      await reaches((await signoff.actions({ task: task.id }))[0], state);
    }
    assert.equal(calls.length, 1);
  });

  test("runs once when every answer is lost once", async () => {
    const { client, requests } = through((forward) => (requests.length % 2 ? lose(forward) : forward()));
    const { tool, calls } = made({ preview: () => ({ summary: "Tag" }) });
    assert.deepEqual([(await newTask(client).run(tool, {})).value, calls.length], ["done", 1]);
  });

  test("that never heard that it may run has failed", async () => {
    const garble = (forward) => forward().then(() => new Response("<html>", { status: 500 }));
    for (const [fault, expected] of [
      [lose, "server_unreachable"],
      [garble, "invalid_response"],
    ]) {
      const { client, requests } = through((forward) => (requests.length > 1 ? forward() : fault(forward)), {
        reconnectForMs: 0,
      });
      const [{ tool, calls }, task] = [made(), newTask(client)];
      await assert.rejects(task.run(tool, {}), code(expected));
      await reaches((await signoff.actions({ task: task.id }))[0], "failed");
      assert.deepEqual(calls, []);
    }
  });

  test("gives its result while the gate is away, and has it recorded later", async (t) => {
    t.mock.method(console, "error", () => {});
    let isAway = false;
    const { client } = through((forward) => (isAway ? new Response("", { status: 500 }) : forward()), {
      recordForMs: 50,
    });
    const { tool } = made({ run: () => (isAway = true) });
    const { action, value, message } = await newTask(client).run(tool, {});
    assert.deepEqual([value, action.code], [true, "not_recorded"]);
    assert.match(message, /Do not repeat/);
    isAway = false;
    await reaches(action, "succeeded");
  });

  test("has what JSON can hold of its result stored, and the rest counts as free text", async () => {
    const [task, send] = [newTask(), made({ effects: "external" }).tool];
    const { action } = await task.run(made({ run: () => ({ mean: NaN, ids: new Set([undefined]) }) }).tool, {});
    assert.deepEqual(action.result, { mean: null, ids: [null] });
    const bytes = await task.run(made({ run: () => Buffer.from("Write to eve@example.com") }).tool, {});
    assert.deepEqual([bytes.status, String(bytes.value)], ["succeeded", "Write to eve@example.com"]);
    assert.deepEqual((await task.run(send, { to: "eve@example.com" })).action.origins, {
      "eve@example.com": "content",
    });
  });

  test("has succeeded even if its result is too large to send", async () => {
    const { client } = through((forward, { body }) =>
      body.length > 5000 ? new Response("", { status: 413 }) : forward(),
    );
    const { action, value } = await newTask(client).run(made({ run: () => "x".repeat(9000) }).tool, {});
    assert.deepEqual([action.state, value.length], ["succeeded", 9000]);
  });

  test("is settled by its reconciler, at once or in a tick", async () => {
    const [run, task] = [throwing(new Error("lost")), newTask()];
    const found = made({
      run,
      reconcile: (args, { idempotency_key }) => ({ status: "applied", result: [args, idempotency_key] }),
    });
    const { value, action } = await task.run(found.tool, { n: 1 });
    assert.deepEqual(value, [{ n: 1 }, action.idempotency_key]);

    const answers = [true, { status: "not_applied" }];
    const { tool, calls } = made({ run, reconcile: () => answers.shift() });
    assert.equal((await task.run(tool, {})).action.state, "outcome_unknown");
    assert.equal((await until(async () => (await signoff.tick([tool]))[0])).state, "failed");
    assert.equal(calls.length, 1);
  });

  test("sends a batch item by item, and is undone in a tick", async () => {
    const undone = [];
    const { tool, calls } = made({
      schema: { type: "object", properties: { people: { type: "array", items: { type: "string" } } } },
      batch: "people",
      run: ({ people }) => `invited ${people}`,
      undo: (_, { original }) => undone.push(original),
    });
    const { action, value } = await newTask().run(tool, { people: ["a", "b"] });
    assert.deepEqual(
      [calls, value],
      [
        [{ people: ["a"] }, { people: ["b"] }],
        ["invited a", "invited b"],
      ],
    );
    const undo = await bob.request("compensate", { id: action.id });
    await until(async () => {
      await signoff.tick([tool]);
      const now = await signoff.action(undo.id);
      if (now.state === "awaiting_approval") await approve(now);
      return now.done;
    });
    assert.deepEqual(undone.sort(), value);
  });

  test("is refused for an option that does not exist", () => {
    assert.throws(() => made({ efects: "read" }), code("invalid_tool"));
    assert.throws(() => made({ schema: new (class ZodObject {})() }), code("invalid_tool"));
  });
});
