/** One request to a server, sent again for as long as that is safe and may still help. */

import { causes, SignoffError } from "./errors.ts";
import { routes } from "./generated/routes.ts";
import { digest, isPlain, parse, stringify } from "./json.ts";
import { Recent } from "./recent.ts";
import { milliseconds, now, sleep, timeLimit } from "./timing.ts";
import type { Abortable, Body, Operation, Query, Reply, WaitOptions } from "./types.ts";

/** A request may run a preview or a tool. If it takes longer than this, its answer counts as lost. */
const SILENCE = 300_000;
/** One long poll. Proxies commonly cut a silent connection after 30 or 60 seconds. */
const POLL = 25_000;
const [FIRST_PAUSE, LONGEST_PAUSE] = [50, 2000];
/** The server cannot use its database, or a proxy cannot reach the server. */
const AWAY = [502, 503, 504];
const NOT_CONNECTED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|ERR_SSL_WRONG_VERSION_NUMBER|ConnectionRefused)$/;
const UNTRUSTED = /CERT|UNABLE_TO_VERIFY_LEAF_SIGNATURE/;

export interface Options {
  /** How long a request is tried again while the server is away. One minute by default. */
  reconnectForMs?: number;
  /** How long the caller of a local tool waits for its outcome to be stored. 30 seconds by default. */
  recordForMs?: number;
  /** In place of the global one: for a proxy, or for tracing. */
  fetch?: typeof fetch;
}

export interface Request<O extends Operation> extends Abortable {
  /** The id in the operation's path. */
  id?: string;
  query?: Query<O>;
  body?: Body<O>;
  /** The `Idempotency-Key` header. */
  requestId?: string;
}

interface Sending<O extends Operation> extends Request<O> {
  retryForMs?: number;
  /** The signal ends the retries, but not a try that has begun, whose answer is needed. */
  finishes?: boolean;
}

interface Miss {
  why: string;
  /** Whether the server may have acted on the request. */
  arrived: boolean;
  pause?: number;
  code?: string;
}

type Answered = { response: Response; text: string };

/** The refusal does not quote it: it may hold a password, or be the token in the wrong place. */
function address(given: string | URL): URL {
  const url = URL.canParse(String(given).trim()) ? new URL(String(given).trim()) : undefined;
  if (url && /^https?:$/.test(url.protocol) && url.href === url.origin + url.pathname && url.port !== "0") return url;
  throw new SignoffError(
    "invalid_url",
    "The server's address is like https://signoff.example.com, with no password and no query.",
  );
}

function encoded(value: unknown): string {
  if (/\p{Surrogate}/u.test(String(value))) {
    throw new SignoffError("invalid_name", "A name holds half of a surrogate pair, which is not Unicode.");
  }
  return encodeURIComponent(String(value));
}

/** An id stays one segment, whatever it holds. `fetch` resolves dot segments even if they are encoded. */
export function segment(id: unknown, what: string): string {
  if (typeof id === "string" && !/^\.{0,2}$/.test(id)) return encoded(id);
  throw new SignoffError("invalid_name", `The ${what}'s id must be text, and not empty, "." or "..".`);
}

export class Connection {
  readonly url: string;
  readonly reconnectForMs: number;
  readonly recordForMs: number;
  readonly #token: string;
  readonly #fetch: typeof fetch | undefined;
  /** The ids of steps with no key whose answers never came, by a digest of the step. */
  readonly #unanswered = new Recent<string>();

  constructor(url: string | URL, token: string, options: Options) {
    const { href, protocol, hostname } = address(url);
    this.url = href.replace(/\/+$/, "").replace(/\/v1$/, "");
    this.#token = typeof token === "string" ? token.trim() : "";
    if (!/^[ -~]+$/.test(this.#token)) {
      throw new SignoffError("invalid_token", "Give the token as the text that `signoff token create` printed.");
    }
    this.reconnectForMs = milliseconds(options.reconnectForMs ?? 60_000, "reconnectForMs");
    this.recordForMs = milliseconds(options.recordForMs ?? 30_000, "recordForMs");
    this.#fetch = options.fetch;
    if (protocol === "http:" && !/^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname)) {
      console.warn(`${this.url} is not HTTPS, so the token crosses the network unencrypted.`);
    }
  }

  async send<O extends Operation>(operation: O, request: Sending<O>): Promise<Reply<O>> {
    return this.#read(await this.#insist(operation, request)) as Reply<O>;
  }

  /**
   * With no key, the request's id makes a resend the same step. If the caller gives up or aborts, its next step that
   * is the `same` reuses that id.
   */
  async sendKeyless<O extends Operation>(operation: O, request: Request<O>, same: unknown): Promise<Reply<O>> {
    const step = await digest([operation, request.id, same]);
    const requestId = this.#unanswered.get(step) ?? crypto.randomUUID();
    this.#unanswered.delete(step);
    try {
      return await this.send(operation, { ...request, requestId });
    } catch (error) {
      this.#unanswered.set(step, requestId);
      throw error;
    }
  }

  /** Poll until what is waited for has come or the time is up. An outage does not end it early. */
  async watch<O extends Operation>(operation: O, request: Request<O>, options: WaitOptions): Promise<Reply<O>> {
    const { signal, timeoutMs = Infinity } = options;
    const end = now() + milliseconds(timeoutMs, "timeoutMs");
    for (;;) {
      const began = now();
      const left = Math.max(end - began, 0);
      const wait = Math.ceil(Math.min(left, POLL));
      const query = { ...request.query, wait: wait / 1000 } as Query<O>;
      const retryForMs = Math.max(left, this.reconnectForMs);
      const answered = await this.#insist(operation, { ...request, query, signal, retryForMs });
      if (answered.response.headers.get("Signoff-Wait-Over") !== "false" || now() >= end) {
        return this.#read(answered) as Reply<O>;
      }
      // A server that is closing answers at once.
      if (now() - began < wait / 2) await sleep(Math.min(200, end - now()), signal);
    }
  }

  /** The items of every page, up to `most`. */
  async list<O extends Operation>(operation: O, request: Request<O>, most = Infinity): Promise<Item<O>[]> {
    const found: Item<O>[] = [];
    let cursor: string | null | undefined;
    while (cursor !== null && found.length < most) {
      const query = { ...request.query, cursor, limit: Math.min(most - found.length, 200) } as Query<O>;
      const page = (await this.send(operation, { ...request, query })) as { items: Item<O>[]; next: string | null };
      found.push(...page.items);
      cursor = page.next;
    }
    return found;
  }

  async #insist<O extends Operation>(operation: O, request: Sending<O>): Promise<Answered> {
    const [method, template, repeatable] = routes[operation];
    const given = Object.entries(request.query ?? {}).filter(([, value]) => value !== undefined && value !== null);
    const query = given.map(([name, value]) => `${name}=${encoded(value)}`).join("&");
    const url =
      this.url + template.replace(/\{(\w+)\}/, (_, what) => segment(request.id, what)) + (query && `?${query}`);
    const headers = new Headers({ Authorization: `Bearer ${this.#token}`, "Content-Type": "application/json" });
    if (request.requestId) headers.set("Idempotency-Key", request.requestId);
    const body = method === "GET" ? undefined : stringify(request.body ?? {});
    const init: RequestInit = { method, headers, body, redirect: "manual", cache: "no-store" };

    let [arrived, end] = [false, Number.NaN];
    for (let pause = FIRST_PAUSE; ; pause = Math.min(pause * 2, LONGEST_PAUSE)) {
      request.signal?.throwIfAborted();
      const outcome = await this.#once(url, init, request.finishes ? undefined : request.signal);
      if ("response" in outcome) return outcome;
      arrived ||= outcome.arrived;
      if (arrived && !repeatable) {
        const advice = "The request may have taken effect, so look before you repeat it.";
        throw new SignoffError("answer_lost", `No answer came from ${this.url} (${outcome.why}). ${advice}`);
      }
      end ||= now() + (request.retryForMs ?? this.reconnectForMs);
      if (now() >= end) {
        const effect = arrived && method !== "GET" ? "It may have taken effect." : "Nothing was changed.";
        const message = `The request to ${this.url} failed (${outcome.why}). ${effect}`;
        throw new SignoffError(outcome.code ?? "server_unreachable", message);
      }
      // At random, so that agents do not all come back to a restarted server at once.
      await sleep(Math.min((outcome.pause ?? 0) + (pause * (1 + Math.random())) / 2, end - now()), request.signal);
    }
  }

  async #once(url: string, init: RequestInit, signal: AbortSignal | undefined): Promise<Answered | Miss> {
    const limit = timeLimit(SILENCE + POLL, signal);
    try {
      const response = await (this.#fetch ?? fetch)(url, { ...init, signal: limit.signal });
      const text = await response.text();
      const pause = 1000 * Number(response.headers.get("Retry-After")?.match(/^\d+$/) ?? 0);
      if (response.status === 429) return { why: "too many requests", arrived: false, pause, code: "rate_limited" };
      if (AWAY.includes(response.status)) return { why: `HTTP ${response.status}`, arrived: true, pause };
      return { response, text };
    } catch (error) {
      signal?.throwIfAborted();
      const behind = causes(error);
      const why = behind.findLast((each) => each.message)?.message ?? String(error);
      if (behind.some((each) => UNTRUSTED.test(String(each.code)))) {
        const advice = "If it is from your own authority, name that in NODE_EXTRA_CA_CERTS.";
        throw new SignoffError("untrusted_server", `The certificate of ${this.url} is not trusted (${why}). ${advice}`);
      }
      if (why === "bad port") throw new SignoffError("invalid_url", `fetch refuses the port of ${this.url}.`);
      const unsent = behind.some((each) => each.syscall === "connect" || NOT_CONNECTED.test(String(each.code)));
      return { why, arrived: !unsent };
    } finally {
      limit.end();
    }
  }

  #read({ response, text }: Answered): unknown {
    const { status } = response;
    if (status === 204) return undefined;
    let data: unknown;
    try {
      data = parse(text);
    } catch {
      // A proxy's page, which is refused below.
    }
    if (isPlain(data)) {
      if (response.ok) return data;
      if (typeof data.code === "string" && typeof data.detail === "string") {
        throw new SignoffError(data.code, data.detail, status);
      }
    }
    if (status === 413) {
      throw new SignoffError("too_large", `The request is larger than a proxy in front of ${this.url} allows.`, status);
    }
    const isRedirect = response.type === "opaqueredirect" || (status >= 300 && status < 400);
    const moved = isRedirect ? " It redirects, and a token is never sent on." : "";
    const message = `${this.url} did not answer as Signoff does (HTTP ${status}).${moved} Check the address.`;
    throw new SignoffError("invalid_response", message, status);
  }
}

type Item<O extends Operation> = Reply<O> extends { items: (infer Each)[] } ? Each : never;

export function waitForAction(connection: Connection, seen: Reply<"get_action"> | string, options: WaitOptions) {
  const open_ended = (options.timeoutMs ?? Infinity) === Infinity;
  if (typeof seen === "string") return connection.watch("get_action", { id: seen, query: { open_ended } }, options);
  const query = { open_ended, seen_state: seen.state, seen_question: seen.questions.at(-1)?.id };
  return connection.watch("get_action", { id: seen.id, query }, options);
}
