import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { ToolError } from "@signoff/client";
import { actionIdOf, executionOf, resume, serverTools, waitingIn, withSignoff } from "@signoff/client/ai";
import * as ai from "ai";
import { z } from "zod";
import { scripted, toldTo } from "./model.mjs";
import { app, approve, code, edit, newTask, reject, signoff, through, unique, until } from "./support.mjs";

const GATING = { tag: { effects: "reversible" }, look: { effects: "read" }, send: { effects: "external" } };
const user = (content) => ({ role: "user", content });
const ways = {
  generateText: async (settings, options) => ai.generateText(await withSignoff(settings, options)),
  async streamText(settings, options) {
    const errors = [];
    const result = ai.streamText({
      ...(await withSignoff(settings, options)),
      onError: ({ error }) => errors.push(error),
    });
    await result.consumeStream();
    if (errors.length) throw errors[0];
    return result;
  },
  agent: ({ messages, ...settings }, options) =>
    new ai.ToolLoopAgent({ ...settings, prepareCall: (call) => withSignoff(call, options) }).generate({
      prompt: messages,
    }),
};

/** A conversation that is stored as JSON between runs. Its tools list what they ran with. */
class Chat {
  task = newTask();
  ran = [];
  messages = [user("Go")];
  settings = {};
  options = {};
  tools = Object.fromEntries(Object.keys(GATING).map((name) => [name, this.tool(name)]));

  constructor(way = "generateText") {
    this.way = ways[way];
  }

  tool(name, more = {}) {
    const execute = async ({ to }) => {
      await new Promise((resolve) => setTimeout(resolve, to.startsWith("slow") ? 100 : 0));
      this.ran.push(to);
      if (to.startsWith("bad")) throw new ToolError("No such address.");
      return `${name} ${to}`;
    };
    return ai.tool({ inputSchema: z.object({ to: z.string() }), execute, ...more });
  }

  async from(messages, ...turns) {
    this.model = scripted(...turns);
    const settings = { model: this.model, tools: this.tools, messages, stopWhen: ai.isStepCount(9), ...this.settings };
    this.result = await this.way(settings, { task: this.task, tools: GATING, ...this.options });
    this.messages = JSON.parse(JSON.stringify([...messages, ...(await this.result.responseMessages)]));
    return waitingIn(this.messages);
  }

  run = (...turns) => this.from(this.messages, ...turns);
  resume = (...turns) => this.from(resume(this.messages), ...turns);
  told = () => toldTo(this.model);
}

const call = (name, prefix = "", id = undefined) => [name, { to: unique(prefix) }, id];
const to = (...calls) => calls.map(([, input]) => input.to);
const state = async (id) => (await signoff.action(id)).state;
const replaced = (messages, old, text) => JSON.parse(JSON.stringify(messages).replaceAll(old, text));

for (const way of Object.keys(ways)) {
  describe(way, { concurrency: 4 }, () => {
    test("a call runs once, and only after the gate's approval", async () => {
      const [chat, look, send] = [new Chat(way), call("look"), call("send")];
      const [id] = await chat.run([look], [send]);
      assert.deepEqual(await chat.resume(), [id], "An approval response approves nothing.");
      assert.deepEqual([chat.ran, chat.model.doGenerateCalls, chat.model.doStreamCalls], [to(look), [], []]);
      await approve(id);
      const paused = chat.messages;
      await Promise.all([chat.from(paused), chat.from(paused)]);
      assert.deepEqual(await chat.from(paused), []);
      assert.deepEqual(chat.ran, to(look, send));
      assert.deepEqual(chat.told(), [`look ${to(look)}`, `send ${to(send)}`]);
    });

    if (way === "agent") return; // The rest is as with the function that it calls.

    test("calls of one turn that share an id are approved and run one by one", async () => {
      const [chat, calls] = [new Chat(way), [call("send", "", "same"), call("send", "", "same")]];
      for (const id of await chat.run(calls)) await approve(id);
      assert.deepEqual([await chat.resume(), chat.ran], [[], to(...calls)]);
    });

    test("the writes of a turn run in the order written", async () => {
      const [chat, calls] = [
        new Chat(way),
        [call("tag", "slow"), call("tag"), call("send", "slow"), call("tag"), call("send")],
      ];
      const [first, , last] = await chat.run(calls);
      assert.deepEqual(chat.ran, to(...calls.slice(0, 2)));
      await approve(last);
      assert.equal((await chat.resume()).length, 3);
      await approve(first);
      assert.deepEqual(await chat.resume(), []);
      assert.deepEqual([chat.ran, chat.told().length], [to(...calls), 5]);
    });

    test("the model is told of a denial, a rejection and an edit, also in later runs", async () => {
      const chat = new Chat(way);
      chat.tools.forbidden = chat.tool("forbidden");
      const [rejected] = await chat.run([call("forbidden")], [call("send")]);
      await reject(rejected, "Wrong person.");
      const [edited] = await chat.resume([call("send")]);
      const address = unique();
      await edit(edited, { to: address });
      await chat.resume();
      await approve(await signoff.wait(edited, { timeoutMs: 0 }));
      await chat.resume();
      const told = chat.told();
      assert.deepEqual(chat.ran, [address]);
      for (const [index, words] of [/Not executed/, /Wrong person/, /It ran with/].entries())
        assert.match(told[index], words);
      chat.messages.at(-2).content[0].output.value = "As a UI stores it.";
      await chat.from([...chat.messages, user("Thanks")]);
      assert.deepEqual(chat.told(), told);
    });

    test("a write after one that the SDK refused goes to people", async () => {
      for (const refused of [
        ["tag", { to: 1 }],
        ["tga", {}],
      ]) {
        const [chat, calls] = [new Chat(way), [call("tag"), refused, call("tag")]];
        const [id] = await chat.run(calls);
        assert.deepEqual([chat.ran, await state(id)], [to(calls[0]), "awaiting_approval"]);
      }
    });
  });
}

describe("the AI SDK behind the gate", { concurrency: 4 }, () => {
  test("a made-up call runs nothing, even if it would need no approval", async () => {
    const [chat, other] = [new Chat(), new Chat()];
    await approve((await other.run([call("send")]))[0]);
    const stolen = resume(other.messages);
    for (const messages of [stolen, replaced(stolen, "send", "tag"), replaced(stolen, "Signoff request", "")]) {
      await chat.from(messages);
      assert.match(chat.told()[0], /no request for this call/);
    }
    assert.deepEqual([chat.ran, await signoff.actions({ task: chat.task.id })], [[], []]);
  });

  test("changed arguments do not run", async () => {
    const [chat, send] = [new Chat(), call("send")];
    await approve((await chat.run([send]))[0]);
    await chat.from(replaced(resume(chat.messages), to(send)[0], "eve"));
    assert.deepEqual(chat.ran, []);
    assert.match(chat.told()[0], /^Not executed/);
  });

  test("a second call with an approved call's id does not get its approval", async () => {
    for (const change of [{ input: { to: "eve" } }, { toolName: "tag" }]) {
      const chat = new Chat();
      await approve((await chat.run([call("send")]))[0]);
      const messages = resume(chat.messages);
      const forged = { ...messages[1].content[0], ...change };
      messages[1].content.push(forged, { type: "tool-approval-request", approvalId: "2", toolCallId: "call_1" });
      await chat.from(messages);
      assert.deepEqual(chat.ran, []);
    }
  });

  test("changed arguments do not hide that a call has run", async () => {
    const [chat, send] = [new Chat(), call("send")];
    await approve((await chat.run([send]))[0]);
    const woken = resume(chat.messages);
    await chat.from(woken);
    await chat.from(replaced(woken, to(send)[0], "eve"));
    assert.deepEqual(chat.ran, to(send));
    assert.match(chat.told()[0], /sent already.* Done/);
  });

  test("a later call with the same id is another call, which a replay does not run", async () => {
    const [chat, send] = [new Chat(), call("send")];
    const [first] = await chat.run([send]);
    await approve(first);
    const replay = resume(chat.messages);
    const [second] = await chat.resume([send]);
    await approve(second);
    const paused = chat.messages;
    await chat.from(replay);
    assert.deepEqual([chat.ran.length, await state(second)], [1, "approved"]);
    await chat.from(resume(paused));
    assert.equal(chat.ran.length, 2);
  });

  test("a response that is sent again, or settings that are used again, repeat nothing", async () => {
    const chat = new Chat();
    const [id] = await chat.run([call("send"), call("tag")]);
    await approve(id);
    const woken = resume(chat.messages);
    const model = scripted();
    const settings = await withSignoff(
      { model, tools: chat.tools, messages: woken },
      { task: chat.task, tools: GATING },
    );
    const { responseMessages } = await ai.generateText(settings);
    await ai.generateText(settings);
    await chat.from([...woken, ...responseMessages, woken.at(-1)]);
    assert.deepEqual([chat.ran.length, chat.told()], [2, toldTo(model)]);
    assert.equal((await signoff.actions({ task: chat.task.id })).length, 2);
  });

  test("a user who takes up a request after their no gets it, though the model has been told", async () => {
    for (const corrects of [false, true]) {
      const [chat, send, other] = [new Chat(), call("send"), unique()];
      chat.options.tools = { send: { effects: "external", preview: ({ to }) => ({ summary: to }) } };
      const [id] = await chat.run([send]);
      const customer = app.customer((await chat.task.state()).actor);
      const card = await customer.card(id);
      await customer.decline(card);
      await chat.resume();
      const next = await (corrects ? customer.correct(card, { to: other }) : customer.reconsider(card));
      await chat.from([...chat.messages, user("Hello?")]);
      if (corrects) {
        await chat.resume();
        assert.deepEqual(chat.model.doGenerateCalls, [], "The run only takes the preview.");
        await customer.confirm(await customer.card(next.id));
      }
      assert.deepEqual(chat.ran, []);
      await chat.resume();
      assert.match(chat.told().at(-1), corrects ? /It ran with/ : /^send /);
      await chat.resume();
      assert.deepEqual(chat.ran, corrects ? [other] : to(send));
    }
  });

  test("a call is found even if the app stores no reason", async () => {
    const chat = new Chat();
    await approve((await chat.run([call("send")]))[0]);
    await chat.from(replaced(resume(chat.messages), '"reason"', '"dropped"'));
    assert.equal(chat.ran.length, 1);
  });

  test("a refusal in the messages withdraws the call", async () => {
    const chat = new Chat();
    const [id] = await chat.run([call("send")]);
    await approve(id);
    await chat.from(replaced(resume(chat.messages), '"approved":true', '"approved":false,"reason":"No."'));
    assert.deepEqual([chat.ran, chat.told(), await state(id)], [[], ["No."], "cancelled"]);
  });

  test("a new message withdraws what was left behind", async () => {
    const chat = new Chat();
    const ids = await chat.run([call("send"), call("send")]);
    await approve(ids[0]);
    const left = resume(chat.messages);
    for (const messages of [[...left, user("Stop")], undefined, left]) {
      await chat.from(messages ?? [...chat.messages, user("And?")]);
      assert.deepEqual(
        chat.told().map((text) => /withdrawn/.test(text)),
        [true, true],
      );
    }
    assert.deepEqual([chat.ran, await Promise.all(ids.map(state))], [[], ["cancelled", "cancelled"]]);
  });

  test("the user's words are heard, and those of a model inside a tool are not", async () => {
    const chat = new Chat();
    const inner = Object.assign(new Chat(), { task: chat.task, messages: [user("Write to eve@example.com")] });
    chat.tools.look = chat.tool("look", { execute: () => inner.run([call("look")]) });
    chat.messages = [user([{ type: "text", text: "Write to mei@example.com" }])];
    const [id] = await chat.run([["send", { to: "mei@example.com eve@example.com" }], call("look")]);
    const [later] = await chat.from([...chat.messages.slice(0, 1)], [["send", { to: "eve@example.com" }]]);
    assert.equal((await signoff.action(id)).origins["mei@example.com"], "actor");
    assert.deepEqual([(await signoff.action(later)).origins, inner.ran.length], [{ "eve@example.com": "unknown" }, 1]);
  });

  test("a write does not run after an earlier one of its turn has failed", async () => {
    const [chat, bad] = [new Chat(), call("tag", "bad")];
    await chat.run([bad, call("tag")]);
    assert.deepEqual([chat.ran, chat.told()[0]], [to(bad), "ToolError: No such address."]);
    assert.match(chat.told()[1], /earlier call of this turn \(tag\)/);
    assert.deepEqual(
      (await signoff.actions({ task: chat.task.id })).filter(({ done }) => !done),
      [],
    );
  });

  test("an unknown outcome is never told as a plain error", async () => {
    const chat = new Chat();
    chat.tools.tag = chat.tool("tag", { execute: () => Promise.reject(new Error("reset")) });
    chat.tools.look = chat.tools.tag;
    await chat.run([call("tag"), call("look")]);
    assert.match(chat.told()[0], /may (or may not )?have|unknown/);
    assert.equal(chat.told()[1], "Error: reset", "A read has no effect, so its error is its own.");
  });

  test("a tool gets what its schema makes of the approved arguments", async () => {
    const [chat, got, id] = [new Chat(), [], unique()];
    const execute = (input, options) => got.push([input, executionOf(options).actor.slice(0, 5)]) && 2n ** 60n;
    const number = z.string().transform((text) => text.length);
    chat.tools.send = ai.tool({ inputSchema: z.object({ id: z.string(), n: number }), execute });
    chat.tools.tag = ai.tool({ inputSchema: z.object({ id: z.string(), n: z.number().default(7) }), execute });
    const [action] = await chat.run(
      [["tag", { id, extra: 1 }]],
      [["tag", '{"id": "", "n": 9007199254740993}']],
      [["send", { id, n: "abc" }]],
    );
    assert.deepEqual((await approve(action)).args, { id, n: "abc" });
    await chat.resume();
    assert.deepEqual(got, [
      [{ id, n: 7 }, "user-"],
      [{ id, n: 3 }, "user-"],
    ]);
    assert.equal(chat.told()[0], "1152921504606846976");
    assert.match(chat.told()[1], /lost digits/);
  });

  test("a tool and its preview get the same input, also from stored messages", async () => {
    const [chat, got] = [new Chat(), []];
    const inputSchema = z
      .object({
        price: z.number().transform((price) => price * 100),
        day: z.iso.date().transform((day) => new Date(day)),
        id: z.string().default(() => unique()),
        wei: z.number(),
      })
      .transform((input) => ({ ...input, added: true }));
    chat.tools.send = ai.tool({ inputSchema, execute: (input) => got.push(input) });
    const preview = ({ price, day, id }) => ({ summary: `${price} ${day.getUTCFullYear()} ${id}` });
    chat.options.tools = { send: { effects: "external", preview } };
    const [action] = await chat.run([["send", { price: 3, day: "2030-01-02", wei: 1e18, stripped: 1 }]]);
    const { args, summary } = await approve(action);
    const { id } = args;
    assert.deepEqual([args, summary], [{ price: 3, day: "2030-01-02", id, wei: 1e18 }, `300 2030 ${id}`]);
    const [paused, before] = [resume(chat.messages), structuredClone(resume(chat.messages))];
    await chat.from(paused);
    assert.deepEqual(
      [got, paused],
      [[{ price: 300, day: new Date("2030-01-02"), id, wei: 1e18, added: true }], before],
    );
  });

  test("the server's tools get all the digits that the model wrote, and the SDK gets no bigint", async () => {
    const chat = new Chat();
    Object.assign(chat.tools, await serverTools(signoff));
    await chat.run([["echo", '{"value": [9007199254740993]}']]);
    assert.deepEqual((await signoff.actions({ task: chat.task.id }))[0].args, { value: [9007199254740993n] });
    assert.deepEqual(chat.result.steps[0].toolResults[0].output, ["9007199254740993"]);
  });

  test("a tool whose execute the SDK replaces is not taken for gated", async () => {
    const chat = new Chat();
    chat.tools.search = ai.toolSearch();
    assert.deepEqual([await chat.run([["search", { query: "x" }]]), chat.told()], [[], [{ tools: [] }]]);
    chat.tools.code = ai.experimental_toolCaller(chat.tool("code"), { type: "local", bind: () => chat.tool("code") });
    await assert.rejects(chat.run(), { ...code("invalid_tool"), message: /exempt/ });
  });

  test("a tool that streams still does, and its last result is recorded", async () => {
    const [chat, seen] = [new Chat("streamText"), []];
    chat.tools.tag = chat.tool("tag", {
      async *execute() {
        yield "working";
        await until(() => seen.length);
        yield "tagged";
      },
    });
    chat.settings.onChunk = ({ chunk }) => chunk.type === "tool-result" && seen.push(chunk.output);
    await chat.run([call("tag")]);
    assert.deepEqual(
      [seen, (await signoff.actions({ task: chat.task.id }))[0].result],
      [["working", "tagged", "tagged"], "tagged"],
    );
  });

  test("the app's own rules and exemptions still hold, and cannot approve for the gate", async () => {
    const [chat, free] = [new Chat(), call("free")];
    chat.tools.free = chat.tool("free");
    chat.tools.tag.needsApproval = true;
    chat.options.exempt = ["free"];
    chat.settings = {
      toolApproval: { send: "approved", look: () => "denied" },
      prepareStep: () => ({ temperature: 0.5 }),
    };
    const [tag, send] = await chat.run([free], [call("look")], [call("tag"), call("send")]);
    assert.equal(chat.model.doGenerateCalls[0].temperature, 0.5);
    await approve(send);
    assert.deepEqual([await chat.resume(), chat.ran], [[tag, send], to(free)]);
    const { approvalId } = chat.messages.at(-2).content.find((part) => actionIdOf(part) === tag);
    chat.messages.push({ role: "tool", content: [{ type: "tool-approval-response", approvalId, approved: true }] });
    assert.deepEqual([await chat.run(), chat.ran.length], [[], 3]);
  });

  test("the gate holds even if the app replaces the approval function", async () => {
    const chat = new Chat();
    const settings = { model: scripted([call("send")]), tools: chat.tools, prompt: "Go" };
    const result = await ai.generateText({
      ...(await withSignoff(settings, { task: chat.task })),
      toolApproval: () => "approved",
    });
    assert.deepEqual([chat.ran, result.content.at(-1).error.action.state], [[], "cancelled"]);
    await assert.rejects(withSignoff(settings, { task: chat.task, tools: { sned: {} } }), code("invalid_tool"));
  });

  test("with waitMs, a run goes on once people have decided, also for the server's tools", async () => {
    const chat = new Chat();
    Object.assign(chat.tools, await serverTools(signoff));
    chat.options.waitMs = 60_000;
    const running = chat.run([call("send")], [["mail", { to: "li@example.com", body: unique() }]]);
    for (const tool of ["send", "mail"]) {
      await approve(await until(async () => (await signoff.actions({ task: chat.task.id, tool }))[0]));
    }
    assert.deepEqual([await running, chat.told()[1]], [[], "sent to li@example.com"]);
  });

  test("an outage fails the run, and nothing runs", async () => {
    for (const when of ['"hosting"', '"nonce"']) {
      const down = (forward, { body }) => (body.includes(when) ? new Response("", { status: 503 }) : forward());
      const chat = Object.assign(new Chat(), { task: newTask(through(down, { reconnectForMs: 0 }).client) });
      await assert.rejects(chat.run([call("tag")]), code("server_unreachable"));
      assert.deepEqual(chat.ran, []);
    }
  });
});

describe("a chat UI", { concurrency: 4 }, () => {
  /** What `useChat` keeps in a browser, against an agent's route. */
  function browser(chat, ...turns) {
    const model = scripted(...turns);
    const prepareCall = (settings) => withSignoff(settings, { task: chat.task, tools: GATING });
    const agent = new ai.ToolLoopAgent({ model, tools: chat.tools, prepareCall });
    const sent = [];
    const fetch = (_, { body }) => {
      assert.ok(sent.push(body) < 9, "The UI sends its messages again and again.");
      return ai.createAgentUIStreamResponse({ agent, uiMessages: JSON.parse(body).messages });
    };
    const state = {
      status: "ready",
      messages: [],
      pushMessage: (message) => state.messages.push(structuredClone(message)),
      replaceMessage: (index, message) => state.messages.splice(index, 1, structuredClone(message)),
      snapshot: structuredClone.bind(null),
    };
    const ui = new (class extends ai.AbstractChat {})({
      state,
      transport: new ai.DefaultChatTransport({ fetch }),
      sendAutomaticallyWhen: ai.lastAssistantMessageIsCompleteWithApprovalResponses,
    });
    const part = () => ui.messages.flatMap(({ parts }) => parts).findLast(ai.isToolUIPart);
    async function respond(approved) {
      const before = sent.length;
      await ui.addToolApprovalResponse({ id: part().approval.id, approved });
      await until(() => sent.length > before && ["ready", "error"].includes(ui.status));
      assert.ifError(ui.error);
    }
    return { ui, model, part, respond };
  }

  test("stays paused after an early yes, and goes on once the gate has approved", async () => {
    const [chat, send] = [new Chat(), call("send")];
    const { ui, part, respond } = browser(chat, [send]);
    await ui.sendMessage({ text: "Go" });
    await respond(true);
    assert.deepEqual([part().state, chat.ran], ["approval-responded", []]);
    await approve(actionIdOf(part().approval));
    await ui.sendMessage();
    assert.deepEqual([part().output, ui.lastMessage.parts.at(-1).text], [`send ${to(send)}`, "Done"]);
    await ui.sendMessage({ text: "Thanks" });
    assert.deepEqual([ui.error, chat.ran], [undefined, to(send)]);
  });

  test("tells the model why a call was rejected, whichever the response", async () => {
    for (const approved of [true, false]) {
      const { ui, model, part, respond } = browser(new Chat(), [call("send")]);
      await ui.sendMessage({ text: "Go" });
      await reject(actionIdOf(part().approval), "Wrong person.");
      await respond(approved);
      assert.equal(part().state, approved ? "output-error" : "output-denied");
      assert.match(toldTo(model)[0], /Wrong person/);
      await ui.sendMessage({ text: "Why?" });
      assert.ifError(ui.error);
      assert.match(toldTo(model)[0], /Wrong person/);
    }
  });

  test("keeps a confirmed request that waits for staff while the user chats, and then runs it", async () => {
    const [chat, refund] = [new Chat(), call("refund")];
    chat.tools.refund = chat.tool("refund");
    const { ui, part, model } = browser(chat, [refund]);
    await ui.sendMessage({ text: "Go" });
    const [id, customer] = [actionIdOf(part().approval), app.customer((await chat.task.state()).actor)];
    await customer.confirm(await customer.card(id));
    await ui.sendMessage({ text: "Any news?" });
    assert.equal((await customer.card(id)).status, "waiting_for_staff");
    await approve(id);
    await ui.sendMessage();
    assert.deepEqual(
      [ui.error, part().output, toldTo(model).at(-1)],
      [undefined, ...Array(2).fill(`refund ${to(refund)}`)],
    );
    await ui.sendMessage({ text: "Thanks" });
    assert.deepEqual([ui.error, chat.ran], [undefined, to(refund)]);
  });

  test("withdraws a request that the user answers with a message", async () => {
    const chat = new Chat();
    const { ui, part } = browser(chat, [call("send")]);
    await ui.sendMessage({ text: "Go" });
    await ui.sendMessage({ text: "Never mind" });
    assert.deepEqual([ui.error, (await signoff.action(actionIdOf(part().approval))).code], [undefined, "new_message"]);
  });
});
