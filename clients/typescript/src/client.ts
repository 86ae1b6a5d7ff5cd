import { Connection, type Options, type Request, waitForAction } from "./connection.ts";
import { Customer, type CustomerOptions } from "./customer.ts";
import { SignoffError } from "./errors.ts";
import { isWaiting, perform } from "./host.ts";
import { Task, type TaskOptions } from "./task.ts";
import type { LocalTool } from "./tool.ts";
import type { Abortable, Action, Operation, Query, Question, Reply, Schemas, WaitOptions } from "./types.ts";

/** A served gate. The token says who is calling, and in which tenant. */
export class Signoff {
  readonly #connection: Connection;

  constructor(url: string | URL, token: string, options: Options = {}) {
    this.#connection = new Connection(url, token, options);
  }

  /** Any operation of the HTTP API, by its `operationId`, with its own rule for resending. */
  request<O extends Operation>(operation: O, request: Request<O> = {}): Promise<Reply<O>> {
    return this.#connection.send(operation, request);
  }

  /** Name a task. This makes no request. */
  task(id: string, options: TaskOptions = {}): Task {
    return new Task(this.#connection, id, options);
  }

  /** With an app's token: act for this signed-in user. This makes no request. */
  customer(actor: string, options: CustomerOptions = {}): Customer {
    return new Customer(this.#connection, actor, options);
  }

  /** The server's tools that this token may use. */
  tools({ signal }: Abortable = {}): Promise<Schemas["Tool"][]> {
    return this.#connection.list("list_tools", { signal });
  }

  action(id: string, { signal }: Abortable = {}): Promise<Action> {
    return this.#connection.send("get_action", { id, signal });
  }

  /** Newest first, from every page. */
  actions({
    signal,
    limit,
    ...query
  }: Omit<NonNullable<Query<"list_actions">>, "cursor"> & Abortable = {}): Promise<Action[]> {
    return this.#connection.list("list_actions", { query, signal }, limit);
  }

  question(id: string, { signal }: Abortable = {}): Promise<Question> {
    return this.#connection.send("get_question", { id, signal });
  }

  /**
   * Wait until an action ends or its outcome becomes unknown, or an approver asks for evidence. It follows edits.
   * For a local tool, it returns once the call can go on.
   */
  wait(action: Action | string, options: WaitOptions = {}): Promise<Action> {
    return waitForAction(this.#connection, action, options);
  }

  /** Wait until a question is no longer open. */
  waitForAnswer(question: Question | string, options: WaitOptions = {}): Promise<Question> {
    return this.#connection.watch(
      "get_question",
      { id: typeof question === "string" ? question : question.id },
      options,
    );
  }

  /**
   * Do the work for these tools that no model calls for: checks that are due, and the undos and remainders that
   * people have asked for. Returns the actions whose state changed.
   */
  async tick(tools: LocalTool<never>[], { signal }: Abortable = {}): Promise<Action[]> {
    const moved: Action[] = [];
    for (const tool of tools as LocalTool[]) {
      const work = [
        ...(tool.reconcile ? ["outcome_unknown", "needs_recovery"].map((state) => ({ state, tool: tool.name })) : []),
        ...[tool.batch && tool.name, tool.undo && `${tool.name}.undo`].flatMap((name) =>
          name ? ["planning", "approved"].map((state) => ({ state, tool: name })) : [],
        ),
      ];
      for (const query of work) {
        for (const action of await this.actions({ ...query, signal })) {
          const { head } = JSON.parse(action.plan);
          if (action.sequence_id || !(isWaiting(action) ? head.amends : head.hosted && head.reconciler)) continue;
          try {
            const task = await this.#connection.send("get_task", { id: action.task_id, signal });
            const host = { connection: this.#connection, id: task.id, about: { actor: task.actor } };
            const hosting = { action_id: action.id, as_stored: true };
            const result = await perform({ host, tool, name: action.tool, args: {}, hosting, signal });
            if (result.action.state !== action.state) moved.push(result.action);
          } catch (error) {
            if (!(error instanceof SignoffError)) throw error;
            console.warn(`${action.id} is put off: ${error}`);
          }
        }
      }
    }
    return moved;
  }
}
