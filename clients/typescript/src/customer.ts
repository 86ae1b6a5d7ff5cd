import type { Connection } from "./connection.ts";
import { SignoffError } from "./errors.ts";
import { exactly } from "./json.ts";
import type {
  Abortable,
  Action,
  Args,
  Body,
  CustomerCard,
  CustomerUpdates,
  Question,
  TaskState,
  WaitOptions,
} from "./types.ts";

export interface CustomerOptions {
  /** Of the cards, such as "en" or "zh-CN". */
  language?: string;
  /** An IANA time zone. UTC by default. */
  zone?: string;
}

/** A request as the user saw it: its card, or the card's `id` and `plan_hash` as their browser sent them back. */
export interface Shown {
  id: string;
  plan_hash: string | null;
}

interface Explained extends Abortable {
  /** The user's own words, which the model is told. */
  reason?: string;
}

interface Following extends Abortable {
  /** Only this task's. */
  task?: string;
  /** Where the last updates ended. */
  cursor?: string;
}

/** One signed-in user of your app, through the app's token: what they may see, and their decisions. */
export class Customer {
  readonly #connection: Connection;
  readonly #actor: string;
  readonly #query: { actor: string } & CustomerOptions;

  constructor(connection: Connection, actor: string, { language, zone }: CustomerOptions) {
    if (typeof actor !== "string" || !actor.trim()) throw new SignoffError("actor_required", "Name the app's user.");
    this.#connection = connection;
    this.#actor = actor;
    this.#query = { actor, language, zone };
  }

  /** Newest first. */
  cards({
    signal,
    limit,
    ...filters
  }: { task?: string; open?: boolean; limit?: number } & Abortable = {}): Promise<CustomerCard[]> {
    return this.#connection.list("list_customer_cards", { query: { ...filters, ...this.#query }, signal }, limit);
  }

  /** The card of an action or a question. */
  card(id: string, { full, signal }: { full?: boolean } & Abortable = {}): Promise<CustomerCard> {
    return this.#connection.send("get_customer_card", { id, query: { full, ...this.#query }, signal });
  }

  /** With no `cursor`, the open cards at once. With one, wait for what is new or has changed since. */
  updates({ task, cursor, ...options }: Following & WaitOptions = {}): Promise<CustomerUpdates> {
    return this.#connection.watch("get_customer_updates", { query: { ...this.#query, task, cursor } }, options);
  }

  /** The open cards, and then every change, through restarts of the server. It ends when the signal aborts. */
  async *follow(options: Following = {}): AsyncGenerator<CustomerUpdates, void> {
    for (let { cursor } = options; ; ) {
      const found = await this.updates({ ...options, cursor }).catch((error) => {
        if (!options.signal?.aborted) throw error;
      });
      if (!found) return;
      cursor = found.cursor;
      yield found;
    }
  }

  async #relay<O extends Relayed>(operation: O, id: string, members: Partial<Body<O>>, { signal }: Abortable) {
    return this.#connection.send(operation, {
      id,
      body: { ...exactly(members), actor: this.#actor } as Body<O>,
      signal,
    });
  }

  /** Their yes to exactly the plan that they saw. */
  confirm({ id, plan_hash }: Shown, options: Abortable = {}): Promise<Action> {
    return this.#relay("approve", id, { plan_hash: plan_hash as string }, options);
  }

  /** Their no. */
  decline({ id, plan_hash }: Shown, options: Explained = {}): Promise<Action> {
    return this.#relay("reject", id, { plan_hash, reason: options.reason }, options);
  }

  /** Take back their yes, before the call runs. */
  withdraw({ id }: { id: string }, options: Explained = {}): Promise<Action> {
    return this.#relay("revoke", id, { reason: options.reason }, options);
  }

  /** Change their no into a yes. The result is a new action. */
  reconsider({ id, plan_hash }: Shown, options: Abortable = {}): Promise<Action> {
    return this.#relay("reconsider", id, { plan_hash: plan_hash as string }, options);
  }

  /** Take back their no without a yes, so that the agent may ask again. */
  lift({ id }: { id: string }, options: Abortable = {}): Promise<Action> {
    return this.#relay("lift_rejection", id, {}, options);
  }

  /** Give other arguments. The result is a new action, which needs its own yes. */
  correct({ id, plan_hash }: Shown, args: Args, options: Explained = {}): Promise<Action> {
    return this.#relay("edit", id, { plan_hash, args: args as Body<"edit">["args"], reason: options.reason }, options);
  }

  /** Drop targets from a batch, or steps from a sequence. The result is a new action. */
  narrow({ id, plan_hash }: Shown, without: (string | number)[], options: Explained = {}): Promise<Action> {
    return this.#relay("narrow", id, { plan_hash, without, reason: options.reason }, options);
  }

  /** Their "go on": lift all their noes in a task, and resume it if only their own answers had paused it. */
  resume(taskId: string, options: { note?: string } & Abortable = {}): Promise<TaskState> {
    return this.#relay("hand_back", taskId, { note: options.note }, options);
  }

  answer({ id }: { id: string }, answer: unknown, options: Abortable = {}): Promise<Question> {
    return this.#relay("answer", id, { answer }, options);
  }

  /** Say that the request is on their screen. */
  seen({ id }: { id: string }, options: Abortable = {}): Promise<void> {
    return this.#relay("mark_seen", id, {}, options);
  }
}

type Relayed =
  | "reconsider"
  | "lift_rejection"
  | "edit"
  | "narrow"
  | "hand_back"
  | "approve"
  | "reject"
  | "revoke"
  | "answer"
  | "mark_seen";
