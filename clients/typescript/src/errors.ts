/** A refusal by the server or the client. A call that is denied or rejected is an `Action`, not an error. */
export class SignoffError extends Error {
  override name = "SignoffError";
  /** Stable, and the same as in Python. */
  readonly code: string;
  /** The HTTP status, if an answer came. */
  readonly status: number | undefined;

  constructor(code: string, message: string, status?: number) {
    super(message);
    this.code = code;
    this.status = status;
  }
}

/** Thrown by a tool that is certain that nothing happened. */
export class NoEffect extends Error {
  override name = "NoEffect";
}

/** Thrown by a preview whose target has gone, or by a tool whose conditional write was refused. */
export class Stale extends Error {
  override name = "Stale";
}

/** Thrown by a tool that has finished and reports an error. What it changed first is not known. */
export class ToolError extends Error {
  override name = "ToolError";
}

export function hasCode(error: unknown, ...codes: string[]): error is SignoffError {
  return error instanceof SignoffError && codes.includes(error.code);
}

/** An error and all that lies behind it. */
export function causes(error: unknown): (Error & { code?: unknown; syscall?: unknown })[] {
  const found = new Set([error]);
  for (const each of found) {
    if (each instanceof Error) found.add(each.cause);
    if (each instanceof AggregateError) for (const inner of each.errors) found.add(inner);
  }
  return [...found].filter((each) => each instanceof Error);
}
