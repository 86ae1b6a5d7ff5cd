import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { inspect } from "node:util";
import { parse, Signoff, stringify } from "@signoff/client";
import { approve, bob, code, edit, lose, newTask, signoff, through, token, unique, url } from "./support.mjs";

async function listening(t, handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return { server, address: `http://127.0.0.1:${server.address().port}` };
}

test("a call waits for its approval, and a wait follows an edit", async () => {
  const task = newTask();
  const action = await task.call("mail", { to: "li@example.com", body: unique() }, { key: "1" });
  assert.equal((await signoff.wait(action, { timeoutMs: 20 })).state, "awaiting_approval");
  const waiting = signoff.wait(action);
  const edited = await edit(action, { to: "mei@example.com", body: unique() });
  await approve(await signoff.wait(edited, { timeoutMs: 0 }));
  assert.equal((await waiting).result, "sent to mei@example.com");
  assert.equal((await task.check("mail", { to: "a@example.com", body: "" })).tier, "L2");
  assert.equal((await task.close()).control, "closed");
});

test("a sequence and an escalation reach people, and a withdrawal cancels what waits", async () => {
  const task = newTask();
  const steps = [1, 2].map(() => ({ tool: "mail", args: { to: "li@example.com", body: unique() } }));
  const sequence = await task.sequence(steps);
  assert.equal(sequence.steps.length, 2);
  assert.equal((await task.escalate("Too much.", { to: "approver" })).state, "open");
  assert.deepEqual(
    (await task.withdraw()).map(({ id }) => id),
    [sequence.id],
  );
});

test("integers keep their digits both ways", async () => {
  const value = [2n ** 53n + 1n, -(10n ** 40n), 2 ** 53 - 1, 0.1234567890123456, 1e300, '"9007199254740993\\', "$int"];
  const action = await newTask().call("echo", { value });
  assert.deepEqual([action.args.value, action.result], [value, value]);
  const text = '{"__proto__":9007199254740993,"a":"\\\\","b":12345678901234567.5}';
  assert.deepEqual(Object.values(parse(text)), [9007199254740993n, "\\", Number("12345678901234567.5")]);
  assert.equal((await newTask().call("echo", '{"value": 9007199254740993}')).result, 9007199254740993n);
  assert.equal(stringify({ at: new Date(0), gone: undefined }), '{"at":"1970-01-01T00:00:00.000Z"}');
});

test("a value that JSON would change is refused before anything is sent", async () => {
  const { client, requests } = through((forward) => forward());
  const values = [NaN, -Infinity, [undefined], Array(1), new Map(), new Set([1]), 2 ** 53, () => 1, Symbol(), /x/];
  for (const value of [...values, new Date(NaN), Buffer.from("x"), new (class Account {})(), Promise.resolve()]) {
    await assert.rejects(newTask(client).call("echo", { value }), { ...code("invalid_arguments"), message: /value/ });
  }
  const circle = {};
  circle.value = circle;
  await assert.rejects(newTask(client).call("echo", circle), code("too_large"));
  assert.equal(requests.length, 0);
});

test("an id stays one segment, and a name stays one value", async () => {
  for (const id of ["a/b/../c", "50% ?x=1#y", "工单 7", "...", "$&"]) {
    const task = signoff.task(id, { actor: "a&b=c+d" });
    assert.equal((await task.call("echo", { value: 1 })).task_id, id);
    assert.equal((await task.state()).actor, "a&b=c+d");
    assert.equal((await signoff.actions({ task: id, actor: "a&b=c+d" })).length, 1);
  }
  for (const id of ["", ".", "..", "\ud800", undefined]) assert.throws(() => signoff.task(id), code("invalid_name"));
  await assert.rejects(signoff.action("../tools"), { ...code("not_found"), status: 404 });
});

test("a list is read from every page", async () => {
  const task = newTask();
  for (const value of [1, 2, 3]) await task.call("echo", { value });
  const small = new Signoff(url, token, { fetch: (to, init) => fetch(to.replace(/limit=\d+/, "limit=1"), init) });
  const results = async (more) => (await small.actions({ task: task.id, ...more })).map(({ result }) => result);
  assert.deepEqual(
    [await results(), await results({ limit: 2 })],
    [
      [3, 2, 1],
      [3, 2],
    ],
  );
});

test("a call with no key whose answer is lost runs once, and the next one is new", async () => {
  const { client, requests } = through((forward) => (requests.length < 3 ? lose(forward) : forward()));
  const [task, name] = [newTask(client), unique()];
  assert.equal((await task.call("count", { name })).result, 1);
  assert.equal(new Set(requests.map(({ headers }) => headers.get("Idempotency-Key"))).size, 1);
  assert.equal((await task.call("count", { name })).result, 2);
});

test("after giving up, the same call or question is still the same one", async () => {
  const { client, requests } = through((forward) => (requests.length % 2 ? lose(forward) : forward()), {
    reconnectForMs: 0,
  });
  const [task, name] = [newTask(client), unique()];
  await assert.rejects(task.call("count", { name, by: 1 }), { code: "server_unreachable", message: /may have taken/ });
  assert.equal((await task.call("count", { by: 1, name }, { note: "Again." })).result, 1);
  await assert.rejects(task.ask("Which?"), code("server_unreachable"));
  const question = await task.ask("Which?");
  assert.deepEqual((await signoff.request("list_questions", { query: { task: task.id } })).items, [question]);
});

test("what is not safe to resend is sent again only if it cannot have arrived", async (t) => {
  const action = await newTask().call("mail", { to: "li@example.com", body: unique() });
  const request = { id: action.id, body: { args: { to: "mei@example.com", body: "" } } };
  const { server, address } = await listening(t);
  server.close();
  const answers = [() => fetch(address), () => new Response("", { status: 429 }), lose];
  const { client, requests } = through((forward) => answers.shift()(forward), {}, process.env.BOB_TOKEN);
  await assert.rejects(client.request("edit", request), code("answer_lost"));
  assert.equal(requests.length, 3);
  assert.equal((await bob.action(action.id)).state, "superseded");
  const away = new Signoff(address, token, { reconnectForMs: 60 });
  await assert.rejects(away.request("edit", request), { code: "server_unreachable", message: /Nothing was changed/ });
});

test("what a proxy answers is retried or named", async (t) => {
  const [answers, seen] = [[], []];
  const { address } = await listening(t, (request, response) => {
    seen.push(request.url);
    const [status, headers, body = "<html>"] = answers.shift();
    if (status) response.writeHead(status, headers).end(body);
    else response.writeHead(200, { "Content-Length": 99 }).write("{", () => response.destroy());
  });
  const client = new Signoff(`${address}/gate/v1/`, token);
  answers.push([502], [503], [504], [0], [200, {}, '{"name": "bot"}']);
  assert.equal((await client.request("me")).name, "bot");
  for (const [expected, ...answer] of [
    ["invalid_response", 307, { Location: "/elsewhere" }],
    ["invalid_response", 200],
    ["invalid_response", 200, {}, "[]"],
    ["invalid_response", 500],
    ["too_large", 413],
  ]) {
    answers.push(answer);
    await assert.rejects(client.request("me"), code(expected));
  }
  assert.deepEqual(seen, Array(10).fill("/gate/v1/me"));

  answers.push([429, { "Retry-After": "3600" }], [429, { "Retry-After": "3600" }]);
  await assert.rejects(new Signoff(address, token, { reconnectForMs: 400 }).request("me"), code("rate_limited"));
  assert.ok(seen.length <= 13, "It heeds Retry-After, up to its own limit.");
});

test("a certificate that is not trusted is not retried", async () => {
  const cause = Object.assign(new Error("self-signed certificate"), { code: "DEPTH_ZERO_SELF_SIGNED_CERT" });
  const { client } = through(() => Promise.reject(new TypeError("fetch failed", { cause })));
  await assert.rejects(client.tools(), code("untrusted_server"));
});

test("an outage does not end a wait, and a signal does", async () => {
  const action = await newTask().call("mail", { to: "li@example.com", body: unique() });
  const away = () => new Response("", { status: 503 });
  const { client, requests } = through((forward) => (requests.length < 3 ? away() : forward()), { reconnectForMs: 0 });
  await assert.rejects(signoff.wait(action, { signal: AbortSignal.timeout(30) }), { name: "TimeoutError" });
  await assert.rejects(through(away).client.tools({ signal: AbortSignal.timeout(30) }), { name: "TimeoutError" });
  await assert.rejects(signoff.wait(action, { timeoutMs: NaN }), code("invalid_duration"));
  await approve(action);
  assert.equal((await client.wait(action.id)).state, "succeeded");
});

test("a bad address or token is refused, and no token is shown", async () => {
  for (const address of [token, "localhost:8470", "https://me:pw@localhost", "http://localhost/?a", undefined]) {
    assert.throws(
      () => new Signoff(address, token),
      (error) => error.code === "invalid_url" && !error.message.includes(token),
    );
  }
  for (const secret of ["", undefined, "a\nb", "é"])
    assert.throws(() => new Signoff(url, secret), code("invalid_token"));
  await assert.rejects(new Signoff(url, "wrong").tools(), { ...code("unauthenticated"), status: 401 });
  assert.ok((await new Signoff(` ${url}/ `, `\ufeff${token}\r\n`).tools()).some(({ name }) => name === "mail"));
  assert.ok(!inspect([signoff, newTask()], { depth: null }).includes(token));
});
