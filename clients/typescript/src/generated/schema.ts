// Generated from the OpenAPI document by `make docs`. Do not edit.

export interface components {
  schemas: {
    /**
     * Action
     * @description One revision of one call. Pending, rejected and unknown are states, not exceptions.
     */
    Action: {
      /** Id */
      id: string;
      /**
       * State
       * @enum {string}
       */
      state:
        | "planning"
        | "needs_input"
        | "awaiting_approval"
        | "approved"
        | "executing"
        | "outcome_unknown"
        | "needs_recovery"
        | "abandoned"
        | "failed"
        | "cancelled"
        | "denied"
        | "errored"
        | "expired"
        | "partial"
        | "rejected"
        | "revoked"
        | "stale"
        | "succeeded"
        | "superseded";
      /** Tool */
      tool: string;
      /**
       * Code
       * @description Why it is in this state, if there is more to say. Codes are stable.
       */
      code: string | null;
      /**
       * Message
       * @description For the model: what happened, and what to do next.
       */
      message: string;
      /** Tier */
      tier: ("L0" | "L1" | "L2" | "L3") | null;
      /** Tenant */
      tenant: string;
      /** Task Id */
      task_id: string;
      /** Actor */
      actor: string;
      /** Agent */
      agent: string | null;
      /** Key */
      key: string | null;
      /** Note */
      note: string | null;
      /** Summary */
      summary: string | null;
      /** Plan Hash */
      plan_hash: string | null;
      /** Idempotency Key */
      idempotency_key: string | null;
      /** Operation Id */
      operation_id: string | null;
      /** Votes */
      votes: components["schemas"]["Vote"][];
      /** Editors */
      editors: string[];
      /**
       * Created At
       * Format: date-time
       */
      created_at: string;
      /**
       * Expires At
       * @description The deadline to decide, or once approved, to execute.
       */
      expires_at: string | null;
      /** Ended At */
      ended_at: string | null;
      /** Undo Until */
      undo_until: string | null;
      /** Link */
      link: string | null;
      /** Previous Id */
      previous_id: string | null;
      /** Next Id */
      next_id: string | null;
      /**
       * After
       * @description The action that must succeed first.
       */
      after: string | null;
      /**
       * Steps
       * @description A sequence's steps, each at its newest revision.
       */
      steps: components["schemas"]["Action"][];
      /** Sequence Id */
      sequence_id: string | null;
      /** Step */
      step: number | null;
      /**
       * Earlier
       * @description What it comes after: that action, or each earlier write of its turn.
       */
      earlier: components["schemas"]["Earlier"][];
      /**
       * Url
       * @description Its page in the inbox.
       */
      url: string | null;
      /** Waiver */
      waiver: string | null;
      /** Escalated */
      escalated: boolean;
      /** Backups */
      backups: string[];
      /** Confirmer */
      confirmer: string | null;
      /**
       * For Customer
       * @description Whether its actor is an app's user, who cannot open `url` and is told no staff names.
       */
      for_customer: boolean;
      /** Questions */
      questions: components["schemas"]["Question"][];
      /**
       * Done
       * @description Whether it has ended. An unknown outcome has not.
       */
      readonly done: boolean;
      /**
       * Args
       * @description The arguments as they are shown, hashed and executed, with secrets masked. Integers may exceed 53 bits.
       */
      readonly args: {
        [key: string]: unknown;
      };
      /**
       * Reasons
       * @description Which facts and which rules produced the tier.
       */
      readonly reasons: string[];
      /**
       * Origins
       * @description For each address, host, and account or phone number of a write: where the task met it.
       */
      readonly origins: {
        [key: string]: "actor" | "record" | "content" | "unknown";
      };
      /** Warnings */
      readonly warnings: string[];
      /**
       * Result
       * @description What the tool returned, as JSON values. For an item-by-item batch, a list with one for each item.
       */
      readonly result: unknown;
      /**
       * Items
       * @description Empty unless the plan goes item by item.
       */
      readonly items: components["schemas"]["Item"][];
      /**
       * Dropped
       * @description What people have dropped from this call.
       */
      readonly dropped: components["schemas"]["Dropped"][];
      /**
       * Preview
       * @description What the tool's own code says that the call would do. Only those who decide get its `evidence`.
       */
      readonly preview: components["schemas"]["PlannedPreview"] | null;
      /**
       * Seats
       * @description The roles of the people who must approve. `actor` is the person for whom the agent works.
       */
      readonly seats: string[];
      /**
       * Plan
       * @description The canonical text whose SHA-256 is `plan_hash`, unless `head.withheld` says that it lacks its evidence.
       */
      readonly plan: string;
      /**
       * Phrases
       * @description Sentences as templates and values, so that a client can translate them.
       */
      readonly phrases: {
        [key: string]: unknown;
      };
    };
    /** ActionPage */
    ActionPage: {
      /** Items */
      items: components["schemas"]["Action"][];
      /**
       * Next
       * @description The `cursor` of the next page. Null on the last; a page before it may be empty.
       */
      next: string | null;
    };
    /** ActivatePolicyRequest */
    ActivatePolicyRequest: {
      /**
       * Policy
       * @description What a policy file holds, as JSON.
       */
      policy: {
        [key: string]: unknown;
      };
      /**
       * Replaces
       * @description Refuse it if the active version is not this one.
       */
      replaces?: string | null;
    };
    /** Activation */
    Activation: {
      /** Version */
      version: string;
      /**
       * At
       * Format: date-time
       */
      at: string;
      /** By */
      by: string | null;
      /** Replaces */
      replaces: string | null;
      /** Source */
      source: string | null;
      /** Action Id */
      action_id: string | null;
    };
    /** ActivationPage */
    ActivationPage: {
      /** Items */
      items: components["schemas"]["Activation"][];
      /**
       * Next
       * @description The `cursor` of the next page. Null on the last; a page before it may be empty.
       */
      next: string | null;
    };
    /** AddChannelRequest */
    AddChannelRequest: {
      /** Name */
      name: string;
      /** Webhook */
      webhook?: string | null;
      /** Apprise */
      apprise?: string | null;
      /** Slack */
      slack?: {
        [key: string]: string;
      } | null;
      /** Feishu */
      feishu?: {
        [key: string]: string;
      } | null;
      /**
       * Topics
       * @default []
       */
      topics?: string[];
      /**
       * Tiers
       * @default []
       */
      tiers?: string[];
      /**
       * Roles
       * @default []
       */
      roles?: string[];
      /**
       * Language
       * @default en
       */
      language?: string;
      /** Zone */
      zone?: string | null;
    };
    /** AddNoteRequest */
    AddNoteRequest: {
      /**
       * Lease Id
       * @description The `lease_id` that the takeover gave.
       */
      lease_id: string;
      /** Text */
      text: string;
      /**
       * Actor
       * @description Whom the task is for. Needed by the request that starts it.
       */
      actor?: string | null;
      /**
       * Goal
       * @description What the task is for. The first one given stays.
       */
      goal?: string | null;
    };
    /** AddPersonRequest */
    AddPersonRequest: {
      /** Roles */
      roles: string[];
    };
    /** AdoptRequest */
    AdoptRequest: {
      /**
       * Candidate
       * @default 0
       */
      candidate?: number;
    };
    /** AnswerRequest */
    AnswerRequest: {
      /** Answer */
      answer: unknown;
      /**
       * Actor
       * @description For an app: its signed-in user, who must be the actor.
       */
      actor?: string | null;
    };
    /**
     * Apart
     * @description A program that works with another policy than the active one.
     */
    Apart: {
      /** Source */
      source: string;
      /** Version */
      version: string;
      /**
       * Seen At
       * Format: date-time
       */
      seen_at: string;
    };
    /** ApproveAndAllowRequest */
    ApproveAndAllowRequest: {
      /**
       * Plan Hash
       * @description The hash of the plan that the person saw.
       */
      plan_hash: string;
    };
    /** ApproveRequest */
    ApproveRequest: {
      /**
       * Plan Hash
       * @description The hash of the plan that the person saw.
       */
      plan_hash: string;
      /**
       * Actor
       * @description For an app: its signed-in user, who must be the actor.
       */
      actor?: string | null;
    };
    /** ApproveTogetherRequest */
    ApproveTogetherRequest: {
      /**
       * Plans
       * @description Each action's id, with the hash of the plan that the person saw. At most 50.
       */
      plans: {
        [key: string]: string;
      };
    };
    /** AskRequest */
    AskRequest: {
      /** Text */
      text: string;
      /** Options */
      options?: string[] | null;
      /**
       * Form
       * @description The JSON Schema of a typed answer.
       */
      form?: {
        [key: string]: unknown;
      } | null;
      /** Key */
      key?: string | null;
      /** Within */
      within?: (number | string) | null;
      /**
       * Checkpoint
       * @description A checkpoint: JSON, stored in the same commit as the step.
       */
      checkpoint?: unknown;
      /** Resume */
      resume?: string | null;
      /**
       * Actor
       * @description Whom the task is for. Needed by the request that starts it.
       */
      actor?: string | null;
      /**
       * Goal
       * @description What the task is for. The first one given stays.
       */
      goal?: string | null;
    };
    /**
     * Attempt
     * @description One attempt to send an action, and its outcome.
     */
    Attempt: {
      /** Item */
      item: number;
      /** Number */
      number: number;
      /** Idempotency Key */
      idempotency_key: string;
      /** Executor */
      executor: string;
      /**
       * Started At
       * Format: date-time
       */
      started_at: string;
      /** Ended At */
      ended_at: string | null;
      /** Outcome */
      outcome: string | null;
      /** Detail */
      detail: string | null;
    };
    /** BreakGlassRequest */
    BreakGlassRequest: {
      /**
       * Plan Hash
       * @description The hash of the plan that the person saw.
       */
      plan_hash: string;
      /**
       * Reason
       * @description Why. It is audited, and a model may repeat it to its user.
       */
      reason: string;
    };
    /**
     * Brief
     * @description What an agent must know when it gets its task back. `message` says it all for a model.
     */
    Brief: {
      /** By */
      by: string;
      /** Note */
      note: string | null;
      /** Actions */
      actions: components["schemas"]["Step"][];
      /** Outside */
      outside: string[];
      /** Versions */
      versions: {
        [key: string]: unknown;
      };
      /** Steps */
      steps: components["schemas"]["Step"][];
      /** Needs Approval Again */
      needs_approval_again: components["schemas"]["Step"][];
      /** Message */
      message: string;
    };
    /** CallRequest */
    CallRequest: {
      /** Tool */
      tool: string;
      /**
       * Args
       * @description An object, or the model's own JSON text.
       */
      args: Record<string, unknown> | string;
      /** Key */
      key?: string | null;
      /** After */
      after?: string | null;
      /** Note */
      note?: string | null;
      /** Tool Call Id */
      tool_call_id?: string | null;
      /** Trace Id */
      trace_id?: string | null;
      /**
       * Checkpoint
       * @description A checkpoint: JSON, stored in the same commit as the step.
       */
      checkpoint?: unknown;
      /** Resume */
      resume?: string | null;
      /** Lease Id */
      lease_id?: string | null;
      /**
       * Actor
       * @description Whom the task is for. Needed by the request that starts it.
       */
      actor?: string | null;
      /**
       * Goal
       * @description What the task is for. The first one given stays.
       */
      goal?: string | null;
    };
    /** CancelTaskRequest */
    CancelTaskRequest: {
      /**
       * Reason
       * @description Why. It is audited, and a model may repeat it to its user.
       */
      reason: string;
      /**
       * Actor
       * @description Whom the task is for. Needed by the request that starts it.
       */
      actor?: string | null;
      /**
       * Goal
       * @description What the task is for. The first one given stays.
       */
      goal?: string | null;
    };
    /** Candidate */
    Candidate: {
      /** Tool */
      tool: string;
      /**
       * Args
       * @description An object, or the model's own JSON text.
       */
      args: Record<string, unknown> | string;
    };
    /**
     * Card
     * @description An action as people read it. All of it is plain text: escape it, and never read it as markup.
     */
    Card: {
      /** Action Id */
      action_id: string;
      /** Tool */
      tool: string;
      /** Tier */
      tier: string | null;
      /** State */
      state: string;
      /**
       * Plan Hash
       * @description A vote made from this card names this hash.
       */
      plan_hash: string | null;
      /** Title */
      title: string;
      /** Status */
      status: string;
      /** Warnings */
      warnings: string[];
      /** Outcome */
      outcome: components["schemas"]["CardRow"][];
      /** Plan */
      plan: components["schemas"]["CardRow"][];
      /** Decision */
      decision: components["schemas"]["CardRow"][];
      note: components["schemas"]["CardRow"] | null;
      /**
       * Cut
       * @description Set when something is left out. Ask again with `full=true`.
       */
      cut: string | null;
      /**
       * Unread
       * @description Set when a request is cut. Show it beside whatever approves the request.
       */
      unread: string | null;
      /**
       * Look Alikes
       * @description Of the warnings, those about addresses.
       */
      look_alikes: string[];
      /** @description Every step by which the policy came to the tier. Show it on demand. */
      trace: components["schemas"]["CardRow"] | null;
      /** Full */
      full: boolean;
    };
    /** CardLine */
    CardLine: {
      /** Text */
      text: string;
      /**
       * Kind
       * @description `quoted`, `removed` and `added` are someone's own text. Mark them as such.
       */
      kind: string;
      /** Depth */
      depth: number;
    };
    /** CardRow */
    CardRow: {
      /** Name */
      name: string;
      /** Label */
      label: string;
      /** Lines */
      lines: components["schemas"]["CardLine"][];
      /**
       * Action Id
       * @description In a row named `step`: that step of the sequence.
       */
      action_id: string | null;
      /**
       * State
       * @description The state of that step.
       */
      state: string | null;
    };
    /**
     * Case
     * @description An action in the recovery queue. What was sent is `action.args` and each attempt's key.
     */
    Case: {
      action: components["schemas"]["Action"];
      /** Attempts */
      attempts: components["schemas"]["Attempt"][];
      /** Findings */
      findings: components["schemas"]["Finding"][];
      /** Follow Ups */
      follow_ups: components["schemas"]["FollowUp"][];
      /**
       * Advice
       * @description The recommended next step.
       */
      readonly advice: string;
      /**
       * Phrases
       * @description Sentences as templates and values, so that a client can translate them.
       */
      readonly phrases: {
        [key: string]: unknown;
      };
    };
    /** CasePage */
    CasePage: {
      /** Items */
      items: components["schemas"]["Case"][];
      /**
       * Next
       * @description The `cursor` of the next page. Null on the last; a page before it may be empty.
       */
      next: string | null;
    };
    /** Channel */
    Channel: {
      /** Name */
      name: string;
      /** Tenant */
      tenant: string;
      /** Kind */
      kind: string;
      /** Topics */
      topics: string[];
      /** Tiers */
      tiers: string[];
      /** Roles */
      roles: string[];
      /** Language */
      language: string;
      /** Destination */
      destination: string;
      /** Shared */
      shared: boolean;
      /** People */
      people: {
        [key: string]: string;
      };
      /** Callback Url */
      callback_url: string | null;
      /** Sent At */
      sent_at: string | null;
      /** Waiting */
      waiting: number;
      /** Problem */
      problem: string | null;
      /** Own Problem */
      own_problem: string | null;
      /** Unreached */
      unreached: {
        [key: string]: string;
      };
      /** Disabled */
      disabled: boolean;
      /** Secret */
      secret: string | null;
    };
    /** ChannelPage */
    ChannelPage: {
      /** Items */
      items: components["schemas"]["Channel"][];
      /**
       * Next
       * @description The `cursor` of the next page. Null on the last; a page before it may be empty.
       */
      next: string | null;
    };
    /** CheckRequest */
    CheckRequest: {
      /** Tool */
      tool: string;
      /**
       * Args
       * @description An object, or the model's own JSON text.
       */
      args: Record<string, unknown> | string;
      /**
       * Actor
       * @description Whom the task is for. Needed by the request that starts it.
       */
      actor?: string | null;
      /**
       * Goal
       * @description What the task is for. The first one given stays.
       */
      goal?: string | null;
    };
    /** CheckpointRequest */
    CheckpointRequest: {
      /** Data */
      data: unknown;
      /** Resume */
      resume?: string | null;
      /**
       * Paused
       * @description Whether the agent has met a wait. If not, its handler starts late.
       * @default false
       */
      paused?: boolean;
      /**
       * Actor
       * @description Whom the task is for. Needed by the request that starts it.
       */
      actor?: string | null;
      /**
       * Goal
       * @description What the task is for. The first one given stays.
       */
      goal?: string | null;
    };
    /** CloseTaskRequest */
    CloseTaskRequest: {
      /**
       * Actor
       * @description Whom the task is for. Needed by the request that starts it.
       */
      actor?: string | null;
      /**
       * Goal
       * @description What the task is for. The first one given stays.
       */
      goal?: string | null;
    };
    /**
     * Consequences
     * @description What to tell a person before they decide. Each is None where there is nothing to tell.
     */
    Consequences: {
      /** Approve */
      approve: string | null;
      /** Reject */
      reject: string | null;
      /** Edit */
      edit: string | null;
    };
    /** ConsequencesRequest */
    ConsequencesRequest: {
      /** Args */
      args?: (Record<string, unknown> | string) | null;
      /**
       * Along
       * @description Other actions that would be rejected with it.
       * @default []
       */
      along?: string[];
    };
    /** CreateTokenRequest */
    CreateTokenRequest: {
      /** Agent */
      agent?: string | null;
      /** Person */
      person?: string | null;
      /** App */
      app?: string | null;
      /** Tools */
      tools?: string[] | null;
      /** Actors */
      actors?: string[] | null;
      /**
       * For Actor
       * @description The one actor whose roles an agent's calls carry.
       */
      for_actor?: string | null;
      /** Lasting */
      lasting?: (number | string) | null;
      /**
       * Unseen
       * @description Accept a name that the gate has never met.
       * @default false
       */
      unseen?: boolean;
    };
    /** CustomerAmount */
    CustomerAmount: {
      /**
       * Value
       * @description A decimal, with every digit.
       */
      value: string;
      /** Currency */
      currency: string;
      /** Text */
      text: string;
    };
    /**
     * CustomerCard
     * @description A request or a question, as the customer reads it. Escape all of its text.
     */
    CustomerCard: {
      /**
       * Id
       * @description The id of the action or the question.
       */
      id: string;
      /**
       * Kind
       * @enum {string}
       */
      kind: "action" | "sequence" | "question" | "escalation";
      /** Task Id */
      task_id: string;
      /** Tool */
      tool: string | null;
      /** Language */
      language: string;
      /**
       * Title
       * @description What happens, or the question.
       */
      title: string;
      /**
       * Status
       * @enum {string}
       */
      status:
        | "needs_confirmation"
        | "needs_answer"
        | "waiting_for_staff"
        | "preparing"
        | "approved"
        | "running"
        | "checking"
        | "done"
        | "partly_done"
        | "undone"
        | "answered"
        | "declined"
        | "refused"
        | "expired"
        | "out_of_date"
        | "replaced"
        | "cancelled"
        | "failed"
        | "unknown";
      /** Status Text */
      status_text: string;
      /**
       * Open
       * @description Whether something or someone still has to act.
       */
      open: boolean;
      /**
       * Can
       * @description What the customer can do now.
       */
      can: ("confirm" | "decline" | "withdraw" | "reconsider" | "correct" | "answer" | "resume")[];
      /**
       * Plan Hash
       * @description A decision made from this card names this hash.
       */
      plan_hash: string | null;
      amount: components["schemas"]["CustomerAmount"] | null;
      undo: components["schemas"]["CustomerUndo"] | null;
      deadline: components["schemas"]["CustomerDeadline"] | null;
      /**
       * Warnings
       * @default []
       */
      warnings: string[];
      /**
       * Details
       * @default []
       */
      details: components["schemas"]["CustomerDetail"][];
      /**
       * Cut
       * @description Whether something is left out. Ask again with `full=true`.
       * @default false
       */
      cut: boolean;
      /**
       * Args
       * @description To fill a correction's form. Secrets are masked.
       */
      args: {
        [key: string]: unknown;
      } | null;
      /**
       * Steps
       * @default []
       */
      steps: components["schemas"]["CustomerStep"][];
      /**
       * Options
       * @description A question's choices, as the answer must name them.
       * @default []
       */
      options: string[];
      /**
       * Form
       * @description The JSON Schema of a question's answer.
       */
      form: {
        [key: string]: unknown;
      } | null;
      /** Answer */
      answer: unknown;
      /**
       * Previous Id
       * @description The card that this one follows.
       */
      previous_id: string | null;
      /**
       * Next Id
       * @description The card that follows this one.
       */
      next_id: string | null;
      /**
       * Part Of
       * @description The card of its sequence, or of the request asked about.
       */
      part_of: string | null;
      /**
       * Created At
       * Format: date-time
       */
      created_at: string;
      /** Created Text */
      created_text: string;
    };
    /** CustomerCardPage */
    CustomerCardPage: {
      /** Items */
      items: components["schemas"]["CustomerCard"][];
      /**
       * Next
       * @description The `cursor` of the next page. Null on the last; a page before it may be empty.
       */
      next: string | null;
    };
    /** CustomerDeadline */
    CustomerDeadline: {
      /**
       * At
       * Format: date-time
       */
      at: string;
      /** Seconds Left */
      seconds_left: number;
      /** Text */
      text: string;
    };
    /** CustomerDetail */
    CustomerDetail: {
      /** Name */
      name: string;
      /** Label */
      label: string;
      /** Lines */
      lines: components["schemas"]["CustomerLine"][];
    };
    /** CustomerLine */
    CustomerLine: {
      /** Text */
      text: string;
      /**
       * Kind
       * @description `quoted`, `removed` and `added` are someone's own text. Mark them so.
       */
      kind: string;
      /** Depth */
      depth: number;
    };
    /**
     * CustomerStep
     * @description A step of a sequence.
     */
    CustomerStep: {
      /** Number */
      number: number;
      /** Title */
      title: string;
      /**
       * Status
       * @enum {string}
       */
      status:
        | "needs_confirmation"
        | "needs_answer"
        | "waiting_for_staff"
        | "preparing"
        | "approved"
        | "running"
        | "checking"
        | "done"
        | "partly_done"
        | "undone"
        | "answered"
        | "declined"
        | "refused"
        | "expired"
        | "out_of_date"
        | "replaced"
        | "cancelled"
        | "failed"
        | "unknown";
      /** Status Text */
      status_text: string;
      amount: components["schemas"]["CustomerAmount"] | null;
      undo: components["schemas"]["CustomerUndo"] | null;
      /** Details */
      details: components["schemas"]["CustomerDetail"][];
    };
    /**
     * CustomerTask
     * @description Who has one of the customer's tasks.
     */
    CustomerTask: {
      /** Id */
      id: string;
      /**
       * Status
       * @enum {string}
       */
      status: "with_agent" | "with_staff" | "paused" | "closed";
      /** Status Text */
      status_text: string;
    };
    /** CustomerUndo */
    CustomerUndo: {
      /**
       * Possible
       * @description Null where that is not known.
       */
      possible: boolean | null;
      /** Until */
      until: string | null;
      /** Text */
      text: string;
    };
    /**
     * CustomerUpdates
     * @description What is new or has changed since a cursor, as it stands now.
     */
    CustomerUpdates: {
      /**
       * Cards
       * @description Oldest first. Each replaces the one with its id.
       */
      cards: components["schemas"]["CustomerCard"][];
      /**
       * Tasks
       * @description Those that have changed hands.
       */
      tasks: components["schemas"]["CustomerTask"][];
      /**
       * Cursor
       * @description Send this with the next request.
       */
      cursor: string;
      /**
       * More
       * @description Whether the next request has more at once.
       */
      more: boolean;
    };
    /**
     * Decision
     * @description What became of one of several requests that were decided together.
     */
    Decision: {
      /** Id */
      id: string;
      /** State */
      state: string | null;
      /** Refused */
      refused: string | null;
      /** Message */
      message: string;
    };
    /** DecisionPage */
    DecisionPage: {
      /** Items */
      items: components["schemas"]["Decision"][];
      /**
       * Next
       * @description The `cursor` of the next page. Null on the last; a page before it may be empty.
       */
      next: string | null;
    };
    /**
     * Declaration
     * @description A tool as its host knows it. What the policy says of a tool of this name comes first.
     */
    Declaration: {
      /**
       * Schema
       * @description The JSON Schema of its arguments.
       */
      schema?: {
        [key: string]: unknown;
      };
      /**
       * Description
       * @default
       */
      description?: string;
      /**
       * Effects
       * @description Empty if nobody has described it.
       */
      effects?: (
        | "read"
        | "reversible"
        | "irreversible"
        | "external"
        | "shared"
        | "personal_data"
        | "money"
        | "privilege"
        | "destructive"
      )[];
      /**
       * Previews
       * @description Whether the host has a preview for it.
       * @default false
       */
      previews?: boolean;
      /**
       * Looks
       * @description Whether the host can call the read-only tool that the policy names as its precondition.
       * @default false
       */
      looks?: boolean;
      /**
       * Place
       * @description What else tells it from another tool of this name, such as the server that it is on.
       * @default
       */
      place?: string;
      /**
       * Folder
       * @description The folder in which it runs. The card names it, and the same arguments in another folder are another effect.
       * @default
       */
      folder?: string;
      /**
       * Inferred
       * @description Whether `schema` only lists the names in this call, because the host has no schema.
       * @default false
       */
      inferred?: boolean;
      /**
       * Labels
       * @description Arguments that only describe a call. One that differs in nothing else is the same call.
       */
      labels?: string[];
      /**
       * Settings
       * @description Arguments that say how a call runs, such as a timeout. One that differs in nothing else has the same effect.
       */
      settings?: string[];
      /**
       * Batch
       * @description The list argument whose entries are sent one at a time.
       * @default
       */
      batch?: string;
      /**
       * Undoes
       * @description Whether the host can undo it, as the tool `NAME.undo`.
       * @default false
       */
      undoes?: boolean;
      /**
       * Reconciles
       * @description For which of `NAME` and `NAME.undo` the host has a reconciler.
       */
      reconciles?: string[];
      /**
       * Reads
       * @description Whether the host has a reader for it.
       * @default false
       */
      reads?: boolean;
    };
    /** DiffPolicyRequest */
    DiffPolicyRequest: {
      /**
       * Policy
       * @description What a policy file holds, as JSON.
       */
      policy: {
        [key: string]: unknown;
      };
    };
    /**
     * Difference
     * @description `unclear` is a change that may let more through, such as a rewritten condition.
     */
    Difference: {
      /**
       * Direction
       * @enum {string}
       */
      direction: "looser" | "unclear" | "stricter" | "neutral";
      /** Text */
      text: string;
    };
    /**
     * Dropped
     * @description A target or a step that a person has dropped from a request. It never runs.
     */
    Dropped: {
      target: components["schemas"]["TargetJson"];
      /** By */
      by: string;
      /**
       * At
       * Format: date-time
       */
      at: string;
      /** Reason */
      reason: string | null;
    };
    /**
     * Earlier
     * @description An action that another comes after, as it stands now.
     */
    Earlier: {
      /** Id */
      id: string;
      /** Tool */
      tool: string;
      /** State */
      state: string;
      /** Code */
      code: string | null;
      /** Summary */
      summary: string | null;
      /** Arguments */
      arguments: string | null;
      /**
       * Phrases
       * @description Sentences as templates and values, so that a client can translate them.
       */
      readonly phrases: {
        [key: string]: unknown;
      };
    };
    /** EarlierCallRequest */
    EarlierCallRequest: {
      /** Tool */
      tool: string;
      /** Tool Call Id */
      tool_call_id: string;
      /** Args */
      args?: (Record<string, unknown> | string) | null;
      /**
       * Answered
       * @description How many earlier calls in the conversation have this tool and id.
       * @default 0
       */
      answered?: number;
      /**
       * Withdraw
       * @description Cancel it if it is unsent: the user has sent a new message.
       * @default false
       */
      withdraw?: boolean;
      /**
       * Carry Over
       * @description But keep a confirmed one for the next identical call.
       * @default false
       */
      carry_over?: boolean;
      /**
       * Actor
       * @description Whom the task is for. Needed by the request that starts it.
       */
      actor?: string | null;
      /**
       * Goal
       * @description What the task is for. The first one given stays.
       */
      goal?: string | null;
    };
    /** EditRequest */
    EditRequest: {
      /**
       * Args
       * @description An object, or the model's own JSON text.
       */
      args: Record<string, unknown> | string;
      /**
       * Reason
       * @description Words for the model and the approvers.
       */
      reason?: string | null;
      /** Plan Hash */
      plan_hash?: string | null;
      /**
       * Actor
       * @description For an app: its signed-in user, who must be the actor.
       */
      actor?: string | null;
    };
    /** EscalateRequest */
    EscalateRequest: {
      /** Reason */
      reason: string;
      /**
       * To
       * @description The role that gets it; by default, supervisor.
       */
      to?: string | null;
      /**
       * Category
       * @description One of: authority, evidence, domain, conflict, anomaly.
       */
      category?: string | null;
      /** Evidence */
      evidence?: unknown;
      /**
       * Candidates
       * @description Calls that the person could adopt.
       * @default []
       */
      candidates?: components["schemas"]["Candidate"][];
      /** Key */
      key?: string | null;
      /** Within */
      within?: (number | string) | null;
      /**
       * Checkpoint
       * @description A checkpoint: JSON, stored in the same commit as the step.
       */
      checkpoint?: unknown;
      /** Resume */
      resume?: string | null;
      /**
       * Actor
       * @description Whom the task is for. Needed by the request that starts it.
       */
      actor?: string | null;
      /**
       * Goal
       * @description What the task is for. The first one given stays.
       */
      goal?: string | null;
    };
    /**
     * Event
     * @description An audit event. `task_id` and `seq` identify it; the tenant's administration has the empty `task_id`.
     */
    Event: {
      /** Task Id */
      task_id: string;
      /** Seq */
      seq: number;
      /**
       * At
       * Format: date-time
       */
      at: string;
      /** Kind */
      kind: string;
      /**
       * Layer
       * @enum {string}
       */
      layer: "intent" | "decision" | "execution" | "outcome";
      /** Who */
      who: string;
      /** Action Id */
      action_id: string | null;
      /** Plan Hash */
      plan_hash: string | null;
      /** Payload */
      payload: {
        [key: string]: unknown;
      } | null;
    };
    /** EventPage */
    EventPage: {
      /** Items */
      items: components["schemas"]["Event"][];
      /**
       * Next
       * @description The `cursor` of the next page. Null on the last; a page before it may be empty.
       */
      next: string | null;
    };
    /**
     * Finding
     * @description What a check, a late receipt or a person found.
     */
    Finding: {
      /**
       * At
       * Format: date-time
       */
      at: string;
      /** By */
      by: string;
      /** Found */
      found: string;
      /** Detail */
      detail: string | null;
    };
    /**
     * FollowUp
     * @description A request to finish or undo an action.
     */
    FollowUp: {
      /** Action Id */
      action_id: string;
      /** Purpose */
      purpose: string;
      /** State */
      state: string;
      /** Code */
      code: string | null;
      /** By */
      by: string;
      /**
       * At
       * Format: date-time
       */
      at: string;
    };
    /**
     * Forecast
     * @description The verdict that a call would get now. It promises nothing: the real call is judged again.
     */
    Forecast: {
      /** Outcome */
      outcome: string;
      /** Tier */
      tier: string | null;
      /** Code */
      code: string | null;
      /** Seats */
      seats: string[];
      /** Reasons */
      reasons: string[];
      /** Message */
      message: string;
    };
    /**
     * Freeze
     * @description With neither `agent` nor `tool`, it stops every write in the tenant.
     */
    Freeze: {
      /** Tenant */
      tenant: string;
      /** Agent */
      agent: string | null;
      /** Tool */
      tool: string | null;
      /** By */
      by: string;
      /** Reason */
      reason: string;
      /**
       * At
       * Format: date-time
       */
      at: string;
      /**
       * Holds
       * @default 0
       */
      holds: number;
    };
    /** FreezePage */
    FreezePage: {
      /** Items */
      items: components["schemas"]["Freeze"][];
      /**
       * Next
       * @description The `cursor` of the next page. Null on the last; a page before it may be empty.
       */
      next: string | null;
    };
    /** FreezeRequest */
    FreezeRequest: {
      /** Reason */
      reason: string;
      /** Agent */
      agent?: string | null;
      /** Tool */
      tool?: string | null;
      /**
       * Unseen
       * @description Accept a name that the gate has never met.
       * @default false
       */
      unseen?: boolean;
    };
    /** GiveGrantRequest */
    GiveGrantRequest: {
      /** Tool */
      tool: string;
      /**
       * When
       * @description A CEL condition.
       */
      when: string;
      /**
       * Lasting
       * @description Seconds, or text such as `15m`.
       */
      lasting: number | string;
      /** Uses */
      uses: number;
      /**
       * Actor
       * @description Whom the task is for. Needed by the request that starts it.
       */
      actor?: string | null;
      /**
       * Goal
       * @description What the task is for. The first one given stays.
       */
      goal?: string | null;
    };
    /**
     * Grant
     * @description A standing approval.
     */
    Grant: {
      /** Id */
      id: string;
      /** Tenant */
      tenant: string;
      /** Task Id */
      task_id: string;
      /** Tool */
      tool: string;
      /** When */
      when: string;
      /** By */
      by: string;
      /**
       * Expires At
       * Format: date-time
       */
      expires_at: string;
      /** Uses */
      uses: number;
      /** Used */
      used: number;
      /** Revoked */
      revoked: boolean;
      /** Like */
      like: string | null;
      /**
       * Same
       * @default []
       */
      same: string[];
      /** Folder */
      folder: string | null;
      /**
       * Terms
       * @default []
       */
      terms: string[];
    };
    /** GrantPage */
    GrantPage: {
      /** Items */
      items: components["schemas"]["Grant"][];
      /**
       * Next
       * @description The `cursor` of the next page. Null on the last; a page before it may be empty.
       */
      next: string | null;
    };
    /** HandBackRequest */
    HandBackRequest: {
      /** Lease Id */
      lease_id?: string | null;
      /** Note */
      note?: string | null;
      /**
       * Actor
       * @description Whom the task is for. Needed by the request that starts it.
       */
      actor?: string | null;
      /**
       * Goal
       * @description What the task is for. The first one given stays.
       */
      goal?: string | null;
    };
    /** HeardRequest */
    HeardRequest: {
      /** Text */
      text: string;
      /**
       * Actor
       * @description Whom the task is for. Needed by the request that starts it.
       */
      actor?: string | null;
      /**
       * Goal
       * @description What the task is for. The first one given stays.
       */
      goal?: string | null;
    };
    /** HostedCallRequest */
    HostedCallRequest: {
      /** Tool */
      tool: string;
      /**
       * Args
       * @description An object, or the model's own JSON text.
       */
      args: Record<string, unknown> | string;
      hosting: components["schemas"]["Hosting"];
      /** Key */
      key?: string | null;
      /** Tool Call Id */
      tool_call_id?: string | null;
      /** Trace Id */
      trace_id?: string | null;
      /**
       * For Model
       * @description False if the model will not see this result, so an identical call must get it.
       * @default true
       */
      for_model?: boolean;
      /**
       * Actor
       * @description Whom the task is for. Needed by the request that starts it.
       */
      actor?: string | null;
      /**
       * Goal
       * @description What the task is for. The first one given stays.
       */
      goal?: string | null;
    };
    /** Hosting */
    Hosting: {
      tool: components["schemas"]["Declaration"];
      /**
       * Run
       * @description The host's name for this run, by which it reports. Without one, the call is planned and never started.
       */
      run?: string | null;
      /**
       * Nonce
       * @description New for each try, and the same when its request is sent again. Only the try that started a run may run it.
       * @default
       */
      nonce?: string;
      /**
       * Action Id
       * @description Go on with this action, in place of looking one up by the call's key or arguments.
       */
      action_id?: string | null;
      /** @description The last answer's `read`, filled in. */
      reading?: components["schemas"]["Reading-Input"] | null;
      /**
       * Silent For
       * @description For a host that sends no heartbeats: how many seconds the run may take before it counts as lost.
       */
      silent_for?: number | null;
      /**
       * As Stored
       * @description With `action_id`: use the declaration that is stored with the action, in place of `tool`.
       * @default false
       */
      as_stored?: boolean;
      /**
       * Reads First
       * @description The host can run a read before it is stored. It is then told to run with no action, and calls again with `ran`.
       * @default false
       */
      reads_first?: boolean;
      /** @description The outcome of such a read. The host must not use the result until the answer says that it is recorded. */
      ran?: components["schemas"]["Outcome-Input"] | null;
      place?: components["schemas"]["Place"] | null;
      /**
       * Dropped
       * @description The host's framework has refused this call by itself, so it will never run. A later write must know that.
       * @default false
       */
      dropped?: boolean;
      /** @description Makes the call a sequence. While that is under way, the answer's action is the step whose turn it is. */
      steps?: components["schemas"]["StepTools"] | null;
    };
    /** Invitation */
    Invitation: {
      /**
       * Url
       * @description Where the person sets a password. It works once.
       */
      url: string;
      /**
       * Expires At
       * Format: date-time
       */
      expires_at: string;
    };
    /**
     * Item
     * @description One target of an item-by-item batch.
     */
    Item: {
      target: components["schemas"]["TargetJson"];
      /** State */
      state: string;
      /** Idempotency Key */
      idempotency_key: string;
      /** Result */
      result: unknown;
      /** Detail */
      detail: string | null;
      /** Operation Id */
      operation_id: string | null;
    };
    /** LiftRejectionRequest */
    LiftRejectionRequest: {
      /**
       * Actor
       * @description For an app: its signed-in user, who must be the actor.
       */
      actor?: string | null;
    };
    /** LinkChannelRequest */
    LinkChannelRequest: {
      /** Person */
      person: string;
      /** Address */
      address: string | null;
    };
    /**
     * ListedTarget
     * @description Plain text, like a card.
     */
    ListedTarget: {
      /**
       * Number
       * @description Its place in the plan, from 1.
       */
      number: number;
      /** Stands Out */
      stands_out: boolean;
      heading: components["schemas"]["CardLine"];
      /**
       * Lines
       * @description Why it stands out, its values, and its outcome.
       */
      lines: components["schemas"]["CardLine"][];
    };
    /** ListedTargetPage */
    ListedTargetPage: {
      /** Items */
      items: components["schemas"]["ListedTarget"][];
      /**
       * Next
       * @description The `cursor` of the next page. Null on the last; a page before it may be empty.
       */
      next: string | null;
    };
    /** MarkSeenRequest */
    MarkSeenRequest: {
      /**
       * Actor
       * @description For an app: its signed-in user, who must be the actor.
       */
      actor?: string | null;
    };
    /** Me */
    Me: {
      /** Tenant */
      tenant: string;
      /**
       * Kind
       * @enum {string}
       */
      kind: "agent" | "app" | "person";
      /** Name */
      name: string;
      /** Roles */
      roles: string[];
      /** Tools */
      tools: string[] | null;
      /** Actors */
      actors: string[] | null;
      /** For Actor */
      for_actor: string | null;
      /** Expires At */
      expires_at: string | null;
      /**
       * Public Key
       * @description The Ed25519 key with which a service checks execution tokens.
       */
      public_key: string;
    };
    /**
     * Money
     * @description An amount that is never negative, and its currency.
     */
    Money: {
      /** Amount */
      amount: string;
      /** Currency */
      currency: string;
    };
    /** NarrowRequest */
    NarrowRequest: {
      /**
       * Without
       * @description A target's id, or its type and id: `invoice 7`. A step's id, number or tool.
       */
      without: (string | number)[];
      /**
       * Reason
       * @description Why. It is audited, and a model may repeat it to its user.
       */
      reason?: string | null;
      /** Plan Hash */
      plan_hash?: string | null;
      /**
       * Actor
       * @description For an app: its signed-in user, who must be the actor.
       */
      actor?: string | null;
    };
    /**
     * Order
     * @description The sending that a host is to make, or to look up at the provider.
     */
    "Order-Input": {
      /**
       * Tool
       * @description The tool to call. For the policy's `undo`, it is the tool that undoes.
       */
      tool: string;
      /**
       * Item
       * @description Which item of a batch, from 0.
       */
      item: number;
      /** @description What the tool is told about its run: the idempotency key, the targets and more. */
      fields: components["schemas"]["ExecutionJson"];
      /**
       * Defaults
       * @description The schema's default for each argument that has one.
       */
      defaults: {
        [key: string]: unknown;
      };
    };
    /**
     * Order
     * @description The sending that a host is to make, or to look up at the provider.
     */
    "Order-Output": {
      /**
       * Tool
       * @description The tool to call. For the policy's `undo`, it is the tool that undoes.
       */
      tool: string;
      /**
       * Item
       * @description Which item of a batch, from 0.
       */
      item: number;
      /** @description What the tool is told about its run: the idempotency key, the targets and more. */
      fields: components["schemas"]["ExecutionJson"];
      /**
       * Defaults
       * @description The schema's default for each argument that has one.
       */
      defaults: {
        [key: string]: unknown;
      };
    };
    /**
     * Outcome
     * @description What a runner reports of one sending, or of a reconciler's answer.
     */
    "Outcome-Input": {
      /**
       * Status
       * @description `running` is a heartbeat. `error` is the tool's own error answer, which the gate weighs.
       * @enum {string}
       */
      status: "running" | "applied" | "no_effect" | "stale" | "error" | "unknown";
      /**
       * Result
       * @description What the tool returned.
       */
      result?: unknown;
      /**
       * Detail
       * @description What went wrong, in the tool's words.
       */
      detail?: string | null;
      /**
       * Operation Id
       * @description The provider's id for the operation.
       */
      operation_id?: string | null;
      /**
       * Silent For
       * @description With `running`: from now on, the run counts as lost after this many seconds with no report.
       */
      silent_for?: number | null;
      /**
       * Versions
       * @description With `applied`: each target's new version, by its id or name.
       */
      versions?: {
        [key: string]: unknown;
      } | null;
      /**
       * Cause
       * @description With `unknown`: why. The last two are a reconciler's.
       * @default tool_error
       * @enum {string}
       */
      cause?: "tool_error" | "timeout" | "interrupted" | "not_seen" | "conflict";
      /**
       * Retry
       * @description With `no_effect`: an own tool asks for another attempt.
       * @default false
       */
      retry?: boolean;
      /**
       * Item
       * @description Which item of a batch.
       * @default 0
       */
      item?: number;
      /**
       * Last
       * @description The runner will send nothing more, so the gate must not start another item.
       * @default false
       */
      last?: boolean;
      /**
       * Met
       * @description In place of a result that is not stored: the addresses, hosts and numbers in it. The gate keeps only digests.
       */
      met?: {
        [key: string]: "record" | "content";
      } | null;
    };
    /**
     * Outcome
     * @description What a runner reports of one sending, or of a reconciler's answer.
     */
    "Outcome-Output": {
      /**
       * Status
       * @description `running` is a heartbeat. `error` is the tool's own error answer, which the gate weighs.
       * @enum {string}
       */
      status: "running" | "applied" | "no_effect" | "stale" | "error" | "unknown";
      /**
       * Result
       * @description What the tool returned.
       */
      result: unknown;
      /**
       * Detail
       * @description What went wrong, in the tool's words.
       */
      detail: string | null;
      /**
       * Operation Id
       * @description The provider's id for the operation.
       */
      operation_id: string | null;
      /**
       * Silent For
       * @description With `running`: from now on, the run counts as lost after this many seconds with no report.
       */
      silent_for: number | null;
      /**
       * Versions
       * @description With `applied`: each target's new version, by its id or name.
       */
      versions: {
        [key: string]: unknown;
      } | null;
      /**
       * Cause
       * @description With `unknown`: why. The last two are a reconciler's.
       * @default tool_error
       * @enum {string}
       */
      cause: "tool_error" | "timeout" | "interrupted" | "not_seen" | "conflict";
      /**
       * Retry
       * @description With `no_effect`: an own tool asks for another attempt.
       * @default false
       */
      retry: boolean;
      /**
       * Item
       * @description Which item of a batch.
       * @default 0
       */
      item: number;
      /**
       * Last
       * @description The runner will send nothing more, so the gate must not start another item.
       * @default false
       */
      last: boolean;
      /**
       * Met
       * @description In place of a result that is not stored: the addresses, hosts and numbers in it. The gate keeps only digests.
       */
      met: {
        [key: string]: "record" | "content";
      } | null;
    };
    /** PassOnRequest */
    PassOnRequest: {
      /** To */
      to: string;
      /** Note */
      note: string;
    };
    /** Person */
    Person: {
      /** Id */
      id: string;
      /** Tenant */
      tenant: string;
      /** Roles */
      roles: string[];
      /** Disabled */
      disabled: boolean;
      /** On Call */
      on_call: string[];
      /** Away Until */
      away_until: string | null;
      /** Delegate */
      delegate: string | null;
      /** On Call Until */
      on_call_until: {
        [key: string]: string;
      };
    };
    /** PersonPage */
    PersonPage: {
      /** Items */
      items: components["schemas"]["Person"][];
      /**
       * Next
       * @description The `cursor` of the next page. Null on the last; a page before it may be empty.
       */
      next: string | null;
    };
    /**
     * Place
     * @description Where a call stands in a model's turn that has several. Its writes run in the order of their places.
     */
    Place: {
      /**
       * Turn
       * @description The host's name for the turn.
       */
      turn: string;
      /**
       * Number
       * @description Which of the turn's calls it is, from 0.
       */
      number: number;
      /**
       * Is Early
       * @description An earlier call is still on its way to the gate. A new write is then not taken, and the answer says `early`.
       * @default false
       */
      is_early?: boolean;
      /**
       * Earlier
       * @description The `tool_call_id` of each earlier call, from a host that did not know the turn when it made them.
       */
      earlier?: string[];
    };
    /** PolicyChange */
    PolicyChange: {
      /** Version */
      version: string;
      /** Replaces */
      replaces: string;
      /** Differences */
      differences: components["schemas"]["Difference"][];
      /** Activated */
      activated: boolean;
      request: components["schemas"]["Action"] | null;
    };
    /**
     * Question
     * @description A clarification (to the actor), an escalation (to a role), or an approver's request for evidence.
     */
    Question: {
      /** Id */
      id: string;
      /** Kind */
      kind: string;
      /**
       * State
       * @enum {string}
       */
      state: "open" | "answered" | "cancelled" | "expired";
      /** Text */
      text: string;
      /** Answer */
      answer: unknown;
      /**
       * Message
       * @description For the model: what happened, and what to do next.
       */
      message: string;
      /** Code */
      code: string | null;
      /** Tenant */
      tenant: string;
      /** Task Id */
      task_id: string;
      /** Actor */
      actor: string;
      /** Asked By */
      asked_by: string;
      /** Answered By */
      answered_by: string | null;
      /** Action Id */
      action_id: string | null;
      /** Options */
      options: string[];
      /** Form */
      form: {
        [key: string]: unknown;
      } | null;
      /**
       * Defaulted
       * @default []
       */
      defaulted: string[];
      /** To */
      to: string | null;
      /** Category */
      category: string | null;
      /** Evidence */
      evidence: unknown;
      /** Candidates */
      candidates: {
        [key: string]: unknown;
      }[];
      /** Steps */
      steps: components["schemas"]["Step"][];
      /** Passed */
      passed: {
        [key: string]: string | null;
      }[];
      /** Adopted Id */
      adopted_id: string | null;
      /**
       * Created At
       * Format: date-time
       */
      created_at: string;
      /**
       * Expires At
       * Format: date-time
       */
      expires_at: string;
      /** Ended At */
      ended_at: string | null;
      /** Url */
      url: string | null;
    };
    /** QuestionPage */
    QuestionPage: {
      /** Items */
      items: components["schemas"]["Question"][];
      /**
       * Next
       * @description The `cursor` of the next page. Null on the last; a page before it may be empty.
       */
      next: string | null;
    };
    /**
     * Reading
     * @description Facts that the gate asks the host for. It comes back with `value` and `status` filled in.
     */
    "Reading-Input": {
      /**
       * Tool
       * @description A read-only tool to call. With none, it is for the host's preview, reader or reconciler.
       */
      tool: string | null;
      /** Args */
      args: {
        [key: string]: unknown;
      };
      /** @description The preview, the reader's findings, or the tool's answer. With any other `status` than `read`, the error's text. */
      value?: components["schemas"]["PreviewJson"] | components["schemas"]["FindingsJson"] | unknown;
      /**
       * Status
       * @description `refused` is the read-only tool's own error, which is a fact too. `failed` means that nothing was read.
       * @default read
       * @enum {string}
       */
      status?: "read" | "refused" | "stale" | "failed";
      /**
       * Defaults
       * @description The schema's default for each argument that has one.
       */
      defaults?: {
        [key: string]: unknown;
      };
      /** @description Set where the question is whether this sending took effect. The host's reconciler answers in `found`. */
      about?: components["schemas"]["Order-Input"] | null;
      found?: components["schemas"]["Outcome-Input"] | null;
      /**
       * Reader
       * @description Set where `value` is a reader's findings: the reader's keys in the policy, or none for the host's own reader.
       */
      reader?: {
        [key: string]: unknown;
      } | null;
    };
    /**
     * Reading
     * @description Facts that the gate asks the host for. It comes back with `value` and `status` filled in.
     */
    "Reading-Output": {
      /**
       * Tool
       * @description A read-only tool to call. With none, it is for the host's preview, reader or reconciler.
       */
      tool: string | null;
      /** Args */
      args: {
        [key: string]: unknown;
      };
      /** @description The preview, the reader's findings, or the tool's answer. With any other `status` than `read`, the error's text. */
      value: components["schemas"]["PreviewJson"] | components["schemas"]["FindingsJson"] | unknown;
      /**
       * Status
       * @description `refused` is the read-only tool's own error, which is a fact too. `failed` means that nothing was read.
       * @default read
       * @enum {string}
       */
      status: "read" | "refused" | "stale" | "failed";
      /**
       * Defaults
       * @description The schema's default for each argument that has one.
       */
      defaults: {
        [key: string]: unknown;
      };
      /** @description Set where the question is whether this sending took effect. The host's reconciler answers in `found`. */
      about: components["schemas"]["Order-Output"] | null;
      found: components["schemas"]["Outcome-Output"] | null;
      /**
       * Reader
       * @description Set where `value` is a reader's findings: the reader's keys in the policy, or none for the host's own reader.
       */
      reader: {
        [key: string]: unknown;
      } | null;
    };
    /** ReconsiderRequest */
    ReconsiderRequest: {
      /**
       * Plan Hash
       * @description The hash of the plan that the person saw.
       */
      plan_hash: string;
      /**
       * Actor
       * @description For an app: its signed-in user, who must be the actor.
       */
      actor?: string | null;
    };
    /** RejectRequest */
    RejectRequest: {
      /**
       * Reason
       * @description Why. It is audited, and a model may repeat it to its user. Only the actor may leave it out.
       */
      reason?: string | null;
      /** Plan Hash */
      plan_hash?: string | null;
      /**
       * Actor
       * @description For an app: its signed-in user, who must be the actor.
       */
      actor?: string | null;
    };
    /** RejectTogetherRequest */
    RejectTogetherRequest: {
      /**
       * Plans
       * @description Each action's id, with the hash of the plan that the person saw. At most 50.
       */
      plans: {
        [key: string]: string | null;
      };
      /**
       * Reason
       * @description Why. It is audited, and a model may repeat it to its user. Only the actor may leave it out.
       */
      reason?: string | null;
    };
    /** RenewLeaseRequest */
    RenewLeaseRequest: {
      /**
       * Lease Id
       * @description The `lease_id` that the takeover gave.
       */
      lease_id: string;
      /**
       * Ttl
       * @description Seconds, or text such as `15m`.
       * @default 30m
       */
      ttl?: number | string;
      /**
       * Actor
       * @description Whom the task is for. Needed by the request that starts it.
       */
      actor?: string | null;
      /**
       * Goal
       * @description What the task is for. The first one given stays.
       */
      goal?: string | null;
    };
    /** ReportRunRequest */
    ReportRunRequest: {
      /** Run */
      run: string;
      outcome: components["schemas"]["Outcome-Input"];
      /**
       * For Model
       * @description False if the model will not see this result, so an identical call must get it.
       * @default true
       */
      for_model?: boolean;
      /**
       * Actor
       * @description Whom the task is for. Needed by the request that starts it.
       */
      actor?: string | null;
      /**
       * Goal
       * @description What the task is for. The first one given stays.
       */
      goal?: string | null;
    };
    /** ReportUndoRequest */
    ReportUndoRequest: {
      /**
       * Force
       * @description Undo a call whose end was never reported, and lose any later change to its files.
       * @default false
       */
      force?: boolean;
      /**
       * Restored
       * @description How many paths were restored. Left out, the undo is about to begin.
       */
      restored?: number | null;
    };
    /** RequestEvidenceRequest */
    RequestEvidenceRequest: {
      /** Text */
      text: string;
    };
    /** ResolveRequest */
    ResolveRequest: {
      /**
       * Outcome
       * @enum {string}
       */
      outcome: "succeeded" | "failed" | "partial" | "abandoned";
      /** Evidence */
      evidence: string;
      /** Result */
      result?: unknown;
    };
    /** RetryRequest */
    RetryRequest: {
      /**
       * Task Id
       * @description If given, it is refused unless it belongs to this task.
       */
      task_id?: string | null;
    };
    /**
     * Review
     * @description A use of break-glass. It is open until `reviewed_by` is set.
     */
    Review: {
      action: components["schemas"]["Action"];
      /** By */
      by: string;
      /** Reason */
      reason: string;
      /**
       * At
       * Format: date-time
       */
      at: string;
      /** Reviewers */
      reviewers: string[];
      /** Reviewed By */
      reviewed_by: string | null;
      /** Finding */
      finding: string | null;
    };
    /** ReviewPage */
    ReviewPage: {
      /** Items */
      items: components["schemas"]["Review"][];
      /**
       * Next
       * @description The `cursor` of the next page. Null on the last; a page before it may be empty.
       */
      next: string | null;
    };
    /** ReviewRequest */
    ReviewRequest: {
      /** Finding */
      finding: string;
    };
    /** RevokeRequest */
    RevokeRequest: {
      /**
       * Reason
       * @description Why. It is audited, and a model may repeat it to its user. Only the actor may leave it out.
       */
      reason?: string | null;
      /**
       * Actor
       * @description For an app: its signed-in user, who must be the actor.
       */
      actor?: string | null;
    };
    /** RollBackPolicyRequest */
    RollBackPolicyRequest: {
      /** To */
      to?: string | null;
      /**
       * Replaces
       * @description Refuse it if the active version is not this one.
       */
      replaces?: string | null;
    };
    /** SequenceRequest */
    SequenceRequest: {
      /**
       * Steps
       * @description Objects with `tool` and `args`, in order, or their JSON text.
       */
      steps: unknown[] | string;
      /** Key */
      key?: string | null;
      /** Note */
      note?: string | null;
      /** Tool Call Id */
      tool_call_id?: string | null;
      /** Trace Id */
      trace_id?: string | null;
      /**
       * Checkpoint
       * @description A checkpoint: JSON, stored in the same commit as the step.
       */
      checkpoint?: unknown;
      /** Resume */
      resume?: string | null;
      /**
       * Actor
       * @description Whom the task is for. Needed by the request that starts it.
       */
      actor?: string | null;
      /**
       * Goal
       * @description What the task is for. The first one given stays.
       */
      goal?: string | null;
    };
    /** SetAwayRequest */
    SetAwayRequest: {
      /** Until */
      until: (number | string) | null;
      /** Delegate */
      delegate?: string | null;
    };
    /** SetOnCallRequest */
    SetOnCallRequest: {
      /** Role */
      role: string;
      /** People */
      people: string[];
      /** Until */
      until?: (number | string) | null;
    };
    /** StartChildRequest */
    StartChildRequest: {
      /** Id */
      id: string;
      /** Child Goal */
      child_goal?: string | null;
      /**
       * Actor
       * @description Whom the task is for. Needed by the request that starts it.
       */
      actor?: string | null;
      /**
       * Goal
       * @description What the task is for. The first one given stays.
       */
      goal?: string | null;
    };
    /**
     * Step
     * @description An action, as an escalation or a brief lists it.
     */
    Step: {
      /** Action Id */
      action_id: string;
      /** Tool */
      tool: string;
      /** Summary */
      summary: string | null;
      /** State */
      state: string;
      /** Key */
      key: string | null;
      /** Arguments */
      arguments: string | null;
      /** Result */
      result: string | null;
      /** Code */
      code: string | null;
    };
    /**
     * StepTools
     * @description For a call of `propose_sequence`: those tools that its steps name and that the model was given.
     */
    StepTools: {
      /** Tools */
      tools?: {
        [key: string]: components["schemas"]["Declaration"];
      };
      /**
       * Alone
       * @description The model has these too, but the host cannot run them as steps.
       */
      alone?: string[];
      /**
       * Readings
       * @description For each step, the reading that the gate has asked for, if any.
       */
      readings?: (components["schemas"]["Reading-Input"] | null)[];
      /**
       * Skips Host Rules
       * @description The host may have rules for single tools that it cannot apply to steps. A person must then approve the sequence.
       * @default false
       */
      skips_host_rules?: boolean;
    };
    /** StoredPolicy */
    StoredPolicy: {
      /** Version */
      version: string;
      /** Active */
      active: boolean;
      /** Policy */
      policy: {
        [key: string]: unknown;
      };
      /** Apart */
      apart: components["schemas"]["Apart"][];
    };
    /** SupplyEvidenceRequest */
    SupplyEvidenceRequest: {
      /** Text */
      text: string;
      /**
       * Task Id
       * @description If given, it is refused unless it belongs to this task.
       */
      task_id?: string | null;
    };
    /** TakeOverRequest */
    TakeOverRequest: {
      /**
       * Ttl
       * @description Seconds, or text such as `15m`.
       * @default 30m
       */
      ttl?: number | string;
      /**
       * Actor
       * @description Whom the task is for. Needed by the request that starts it.
       */
      actor?: string | null;
      /**
       * Goal
       * @description What the task is for. The first one given stays.
       */
      goal?: string | null;
    };
    /**
     * Target
     * @description One thing that the call changes, or one person whom it reaches.
     *
     *     `version` is what the provider's conditional write should expect. `group` is the list or folder it
     *     came from. `tenant` is needed only where it may differ from the caller's, and so is `owner` unless a
     *     condition reads it. `amount` is this target's share of the money.
     */
    Target: {
      /** Type */
      type: string;
      /** Id */
      id: string | number;
      /** Version */
      version?: unknown;
      /** Before */
      before?: unknown;
      /** After */
      after?: unknown;
      /** Group */
      group?: string | null;
      /** Tenant */
      tenant?: string | null;
      /** Owner */
      owner?: string | null;
      amount?: components["schemas"]["Money"] | null;
    };
    /** TaskState */
    TaskState: {
      /** Id */
      id: string;
      /** Tenant */
      tenant: string;
      /** Actor */
      actor: string;
      /** Goal */
      goal: string | null;
      /** Parent Id */
      parent_id: string | null;
      /** Status */
      status: string;
      /**
       * Control
       * @enum {string}
       */
      control: "agent" | "draining" | "human" | "paused" | "closed";
      /** Cause */
      cause: string | null;
      /** Epoch */
      epoch: number;
      /** Holder */
      holder: string | null;
      /** Lease Until */
      lease_until: string | null;
      /** In Flight */
      in_flight: string[];
      /** Waiting On */
      waiting_on: string[];
      /** Checkpoint */
      checkpoint: unknown;
      /** Resume */
      resume: string | null;
      brief: components["schemas"]["Brief"] | null;
      /**
       * Lease Id
       * @description Told only to the holder.
       */
      lease_id: string | null;
    };
    /** TaskStatePage */
    TaskStatePage: {
      /** Items */
      items: components["schemas"]["TaskState"][];
      /**
       * Next
       * @description The `cursor` of the next page. Null on the last; a page before it may be empty.
       */
      next: string | null;
    };
    /** TestChannelRequest */
    TestChannelRequest: {
      /** Person */
      person?: string | null;
    };
    /** Tested */
    Tested: {
      /** Name */
      name: string;
      /** Passed */
      passed: boolean;
      /** Text */
      text: string;
    };
    /** TestedPage */
    TestedPage: {
      /** Items */
      items: components["schemas"]["Tested"][];
      /**
       * Next
       * @description The `cursor` of the next page. Null on the last; a page before it may be empty.
       */
      next: string | null;
    };
    /** Token */
    Token: {
      /** Id */
      id: string;
      /** Tenant */
      tenant: string;
      /** Kind */
      kind: string;
      /** Name */
      name: string;
      /** Tools */
      tools: string[] | null;
      /** Actors */
      actors: string[] | null;
      /** For Actor */
      for_actor: string | null;
      /**
       * Created At
       * Format: date-time
       */
      created_at: string;
      /** Expires At */
      expires_at: string | null;
      /** Revoked */
      revoked: boolean;
      /**
       * Secret
       * @description What the caller presents. Told only when the token is made.
       */
      secret: string | null;
    };
    /** TokenPage */
    TokenPage: {
      /** Items */
      items: components["schemas"]["Token"][];
      /**
       * Next
       * @description The `cursor` of the next page. Null on the last; a page before it may be empty.
       */
      next: string | null;
    };
    /** Tool */
    Tool: {
      /** Name */
      name: string;
      /** Description */
      description: string;
      /**
       * Parameters
       * @description A JSON Schema.
       */
      parameters: {
        [key: string]: unknown;
      };
    };
    /** ToolPage */
    ToolPage: {
      /** Items */
      items: components["schemas"]["Tool"][];
      /**
       * Next
       * @description The `cursor` of the next page. Null on the last; a page before it may be empty.
       */
      next: string | null;
    };
    /** TryPolicyRequest */
    TryPolicyRequest: {
      /** Policy */
      policy?: {
        [key: string]: unknown;
      } | null;
    };
    /**
     * Turn
     * @description What the host of a tool is to do next. With neither `read` nor `run`, nothing.
     */
    Turn: {
      action: components["schemas"]["Action"] | null;
      /** @description Take this reading, and call again with it. */
      read: components["schemas"]["Reading-Output"] | null;
      /**
       * Run
       * @description Run the tool once with these arguments, and report.
       */
      run: {
        [key: string]: unknown;
      } | null;
      /**
       * Report Within
       * @description The run counts as lost after this many seconds with no report.
       * @default 0
       */
      report_within: number;
      /**
       * Observed
       * @description Whether it runs only because the policy observes its tool. The host's own checks should then stay on.
       * @default false
       */
      observed: boolean;
      /** @description With `run`: which sending it is. */
      order: components["schemas"]["Order-Output"] | null;
      /**
       * Early
       * @description It is a new write, and was sent as `is_early`. Nothing was stored. Call again after the earlier calls.
       * @default false
       */
      early: boolean;
      /**
       * Reads
       * @description For a new sequence: what to read for each step. Call again with these readings.
       * @default []
       */
      reads: (components["schemas"]["Reading-Output"] | null)[];
    };
    /** UndoRequest */
    UndoRequest: {
      /**
       * Force
       * @description Undo a call whose end was never reported, and lose any later change to its files.
       * @default false
       */
      force?: boolean;
    };
    /** UnfreezeRequest */
    UnfreezeRequest: {
      /** Agent */
      agent?: string | null;
      /** Tool */
      tool?: string | null;
    };
    /** Vote */
    Vote: {
      /** By */
      by: string;
      /** Approve */
      approve: boolean;
      /**
       * At
       * Format: date-time
       */
      at: string;
      /** Plan Hash */
      plan_hash: string;
      /** Roles */
      roles: string[];
      /** Channel */
      channel: string;
      /** Reason */
      reason: string | null;
      /** Stands For */
      stands_for: {
        [key: string]: string[];
      };
    };
    /** WithdrawRequest */
    WithdrawRequest: {
      /**
       * Approved
       * @description False to keep the calls that people have approved or just edited.
       * @default true
       */
      approved?: boolean;
      /**
       * Confirmed
       * @description False to keep the calls whose `actor` seat has said yes.
       * @default true
       */
      confirmed?: boolean;
      /**
       * Carry Over
       * @description Keep and list those too. The next identical call picks one up.
       * @default false
       */
      carry_over?: boolean;
      /**
       * Actor
       * @description Whom the task is for. Needed by the request that starts it.
       */
      actor?: string | null;
      /**
       * Goal
       * @description What the task is for. The first one given stays.
       */
      goal?: string | null;
    };
    /** Fault */
    Fault: {
      /** In */
      in: string;
      /** Name */
      name: string;
      /** Detail */
      detail: string;
    };
    /**
     * Problem
     * @description RFC 9457.
     */
    Problem: {
      /** Type */
      type: string;
      /** Title */
      title: string;
      /** Status */
      status: number;
      /**
       * Code
       * @description Stable, and the same as in the library and the CLI.
       */
      code: string;
      /**
       * Detail
       * @description What happened, and what to do next.
       */
      detail: string;
      /**
       * Errors
       * @default []
       */
      errors?: components["schemas"]["Fault"][];
    };
    /**
     * ExecutionJson
     * @description What a tool is told about its run.
     */
    ExecutionJson: {
      /**
       * Idempotency Key
       * @description For the provider. In a batch it belongs to the item.
       */
      idempotency_key: string;
      /**
       * Targets
       * @description Act on these, which are the ones that people saw.
       */
      targets: components["schemas"]["TargetJson"][];
      /** Attempt */
      attempt: number;
      /** Action Id */
      action_id: string;
      /** Plan Hash */
      plan_hash: string;
      /** Tenant */
      tenant: string;
      /** Actor */
      actor: string;
      /**
       * Original
       * @description In an undo: the result of the call that is undone.
       */
      original: unknown;
      /**
       * Operation Id
       * @description The provider's id, if one was reported.
       */
      operation_id: string | null;
    };
    /**
     * FindingsJson
     * @description What a reader finds in one call.
     */
    FindingsJson: {
      /**
       * Effects
       * @description They take the place of the tool's own.
       */
      effects: (
        | "read"
        | "reversible"
        | "irreversible"
        | "external"
        | "shared"
        | "personal_data"
        | "money"
        | "privilege"
        | "destructive"
      )[];
      preview: components["schemas"]["PreviewJson"];
      /**
       * Programs
       * @default []
       */
      programs?: string[];
      /**
       * Paths
       * @default []
       */
      paths?: string[];
      /**
       * Tables
       * @default []
       */
      tables?: string[];
      /**
       * Hosts
       * @default []
       */
      hosts?: string[];
      /**
       * Unknown
       * @description Each part of the call that was not understood, and why.
       * @default []
       */
      unknown?: string[];
      /**
       * Danger
       * @description What makes it one of the worst calls.
       * @default null
       */
      danger?: string | null;
      /**
       * Forbidden
       * @description Why it is denied under any policy.
       * @default null
       */
      forbidden?: string | null;
      /**
       * Undo
       * @description The files of which the host keeps a copy before the run.
       * @default []
       */
      undo?: string[];
      /**
       * Count
       * @description How many things it changes, if the targets are only a sample.
       * @default null
       */
      count?: number | null;
      /**
       * Headline
       * @description The card's title, in place of the summary.
       * @default null
       */
      headline?: string | null;
      /**
       * Asks For
       * @description The programs that are the only reasons why it asks.
       * @default null
       */
      asks_for?: string[] | null;
      /**
       * Failed
       * @description The reader gave no answer.
       * @default false
       */
      failed?: boolean;
    };
    /** MoneyJson */
    MoneyJson: {
      /**
       * Amount
       * @description Never negative. Text, such as "128.00", keeps every digit.
       */
      amount: string | number;
      /** Currency */
      currency: string;
    };
    /**
     * PlannedPreview
     * @description A preview as its plan holds it.
     */
    PlannedPreview: {
      /**
       * Summary
       * @description One sentence that says what will happen.
       */
      summary: string;
      /**
       * Targets
       * @default []
       */
      targets?: components["schemas"]["TargetJson"][];
      /** @default null */
      amount?: components["schemas"]["MoneyJson"] | null;
      /**
       * Preconditions
       * @default null
       */
      preconditions?: {
        [key: string]: unknown;
      } | null;
      /**
       * Environment
       * @default null
       */
      environment?: string | null;
      /**
       * Sensitivity
       * @description public, internal, confidential or personal.
       * @default null
       */
      sensitivity?: string | null;
      /**
       * Evidence
       * @description For staff and for the policy. Never the model's words.
       * @default null
       */
      evidence?: {
        [key: string]: unknown;
      } | null;
      /**
       * Reversible
       * @default null
       */
      reversible?: boolean | null;
      /**
       * Undo Within
       * @description Seconds, or text such as `15m`.
       * @default null
       */
      undo_within?: number | string | null;
      /**
       * If Refused
       * @default null
       */
      if_refused?: string | null;
      /**
       * If Failed
       * @default null
       */
      if_failed?: string | null;
      /**
       * Reason
       * @default null
       */
      reason?: string | null;
      /**
       * Read At
       * Format: date-time
       */
      read_at: string;
    };
    /**
     * PreviewJson
     * @description What a call would do. All but `evidence` must still hold when it is sent.
     */
    PreviewJson: {
      /**
       * Summary
       * @description One sentence that says what will happen.
       */
      summary: string;
      /**
       * Targets
       * @default []
       */
      targets?: components["schemas"]["TargetJson"][];
      /** @default null */
      amount?: components["schemas"]["MoneyJson"] | null;
      /**
       * Preconditions
       * @default null
       */
      preconditions?: {
        [key: string]: unknown;
      } | null;
      /**
       * Environment
       * @default null
       */
      environment?: string | null;
      /**
       * Sensitivity
       * @description public, internal, confidential or personal.
       * @default null
       */
      sensitivity?: string | null;
      /**
       * Evidence
       * @description For staff and for the policy. Never the model's words.
       * @default null
       */
      evidence?: {
        [key: string]: unknown;
      } | null;
      /**
       * Reversible
       * @default null
       */
      reversible?: boolean | null;
      /**
       * Undo Within
       * @description Seconds, or text such as `15m`.
       * @default null
       */
      undo_within?: number | string | null;
      /**
       * If Refused
       * @default null
       */
      if_refused?: string | null;
      /**
       * If Failed
       * @default null
       */
      if_failed?: string | null;
      /**
       * Reason
       * @default null
       */
      reason?: string | null;
    };
    /**
     * TargetJson
     * @description One thing that the call changes, or one person whom it reaches.
     */
    TargetJson: {
      /** Type */
      type: string;
      /** Id */
      id: string | number;
      /**
       * Version
       * @description What the provider's conditional write should expect.
       * @default null
       */
      version?: unknown;
      /**
       * Before
       * @default null
       */
      before?: unknown;
      /**
       * After
       * @default null
       */
      after?: unknown;
      /**
       * Group
       * @description The list or folder that it came from.
       * @default null
       */
      group?: string | number | null;
      /**
       * Tenant
       * @default null
       */
      tenant?: string | null;
      /**
       * Owner
       * @description Whose it is, named as actors are.
       * @default null
       */
      owner?: string | number | null;
      /**
       * @description Its share of the money.
       * @default null
       */
      amount?: components["schemas"]["MoneyJson"] | null;
    };
  };
  responses: never;
  parameters: never;
  requestBodies: never;
  headers: never;
  pathItems: never;
}

export interface operations {
  list_actions: {
    parameters: {
      query?: {
        state?: string | null;
        tier?: string | null;
        tool?: string | null;
        task?: string | null;
        actor?: string | null;
        agent?: string | null;
        /** @description Someone who decided it. */
        by?: string | null;
        /** @description Words that must all be found: an order id, an amount, a reason. */
        search?: string | null;
        /** @description Proposed from then on: a date, a time, or `7d` for seven days ago. */
        since?: string | null;
        /** @description Proposed up to then. A date includes its whole day. */
        until?: string | null;
        /** @description The time zone of a `since` or `until` that has no offset. */
        zone?: string;
        /** @description The `next` of the page before. */
        cursor?: string | null;
        /** @description The most items on the page. */
        limit?: number;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["ActionPage"];
        };
      };
    };
  };
  get_action: {
    parameters: {
      query?: {
        /** @description Seconds to wait. More than 600 is cut to that. */
        wait?: number | null;
        /** @description With `wait`: the state that the caller saw last. */
        seen_state?: string | null;
        /** @description With `seen_state`: the id of the newest of the `questions` that it saw. */
        seen_question?: string | null;
        /** @description The caller has no deadline, so do not wait for a person to settle a doubt. */
        open_ended?: boolean;
        /** @description With `wait`: false if the model will not see this, so an identical call must get it. */
        for_model?: boolean;
      };
      header?: never;
      path: {
        action: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          /** @description With `wait`: `false` if the time ran out or the server is stopping, so ask again. */
          "Signoff-Wait-Over"?: "true" | "false";
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Action"];
        };
      };
    };
  };
  approve: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        action: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["ApproveRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Action"];
        };
      };
    };
  };
  approve_and_allow: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        action: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["ApproveAndAllowRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Grant"];
        };
      };
    };
  };
  break_glass: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        action: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["BreakGlassRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Action"];
        };
      };
    };
  };
  get_card: {
    parameters: {
      query?: {
        full?: boolean;
      };
      header?: never;
      path: {
        action: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Card"];
        };
      };
    };
  };
  get_case: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        action: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Case"];
        };
      };
    };
  };
  check_again: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        action: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Action"];
        };
      };
    };
  };
  compensate: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        action: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Action"];
        };
      };
    };
  };
  consequences: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        action: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["ConsequencesRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Consequences"];
        };
      };
    };
  };
  edit: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        action: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["EditRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Action"];
        };
      };
    };
  };
  lift_rejection: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        action: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["LiftRejectionRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Action"];
        };
      };
    };
  };
  narrow: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        action: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["NarrowRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Action"];
        };
      };
    };
  };
  reconsider: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        action: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["ReconsiderRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Action"];
        };
      };
    };
  };
  reject: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        action: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["RejectRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Action"];
        };
      };
    };
  };
  remainder: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        action: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Action"];
        };
      };
    };
  };
  request_evidence: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        action: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["RequestEvidenceRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Question"];
        };
      };
    };
  };
  resolve: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        action: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["ResolveRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Action"];
        };
      };
    };
  };
  retry: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        action: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["RetryRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Action"];
        };
      };
    };
  };
  review: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        action: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["ReviewRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Review"];
        };
      };
    };
  };
  revoke: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        action: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["RevokeRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Action"];
        };
      };
    };
  };
  mark_seen: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        action: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["MarkSeenRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      204: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  list_targets: {
    parameters: {
      query?: {
        /** @description Words that each target must hold, in any letter case. */
        search?: string;
        /** @description `unusual`, `listed` or a field. `-amount` is largest first. */
        sort?: string;
        /** @description The `next` of the page before. */
        cursor?: number;
        /** @description The most items on the page. */
        limit?: number;
      };
      header?: never;
      path: {
        action: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["ListedTargetPage"];
        };
      };
    };
  };
  undo: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        action: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["UndoRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Action"];
        };
      };
    };
  };
  report_undo: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        action: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["ReportUndoRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Action"];
        };
      };
    };
  };
  approve_together: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["ApproveTogetherRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["DecisionPage"];
        };
      };
    };
  };
  list_channels: {
    parameters: {
      query?: {
        /** @description The `next` of the page before. */
        cursor?: string | null;
        /** @description The most items on the page. */
        limit?: number;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["ChannelPage"];
        };
      };
    };
  };
  add_channel: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["AddChannelRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Channel"];
        };
      };
    };
  };
  link_channel: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        channel: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["LinkChannelRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Channel"];
        };
      };
    };
  };
  remove_channel: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        channel: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      204: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  test_channel: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        channel: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["TestChannelRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Channel"];
        };
      };
    };
  };
  list_customer_cards: {
    parameters: {
      query: {
        /** @description The app's signed-in user. */
        actor: string;
        /** @description Only this task's. */
        task?: string | null;
        /** @description Only those on which something or someone still has to act. */
        open?: boolean;
        /** @description A tag such as `zh-CN`. It comes before `Accept-Language`. */
        language?: string | null;
        /** @description The user's time zone, such as `Asia/Shanghai`. By default, UTC. */
        zone?: string | null;
        /** @description The `next` of the page before. */
        cursor?: string | null;
        /** @description The most items on the page. */
        limit?: number;
      };
      header?: {
        "Accept-Language"?: string | null;
      };
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["CustomerCardPage"];
        };
      };
    };
  };
  get_customer_card: {
    parameters: {
      query: {
        /** @description The app's signed-in user. */
        actor: string;
        /** @description Leave nothing out, however long. */
        full?: boolean;
        /** @description A tag such as `zh-CN`. It comes before `Accept-Language`. */
        language?: string | null;
        /** @description The user's time zone, such as `Asia/Shanghai`. By default, UTC. */
        zone?: string | null;
      };
      header?: {
        "Accept-Language"?: string | null;
      };
      path: {
        card: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["CustomerCard"];
        };
      };
    };
  };
  get_customer_updates: {
    parameters: {
      query: {
        /** @description The app's signed-in user. */
        actor: string;
        /** @description Only this task's. */
        task?: string | null;
        /** @description The `cursor` of the answer before. */
        cursor?: string | null;
        /** @description Seconds to wait. More than 600 is cut to that. */
        wait?: number | null;
        /** @description A tag such as `zh-CN`. It comes before `Accept-Language`. */
        language?: string | null;
        /** @description The user's time zone, such as `Asia/Shanghai`. By default, UTC. */
        zone?: string | null;
      };
      header?: {
        "Accept-Language"?: string | null;
      };
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          /** @description With `wait`: `false` if the time ran out or the server is stopping, so ask again. */
          "Signoff-Wait-Over"?: "true" | "false";
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["CustomerUpdates"];
        };
      };
    };
  };
  explain_action: {
    parameters: {
      query: {
        id: string;
        full?: boolean;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": {
            [key: string]: unknown;
          };
        };
      };
    };
  };
  list_freezes: {
    parameters: {
      query?: {
        /** @description The `next` of the page before. */
        cursor?: string | null;
        /** @description The most items on the page. */
        limit?: number;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["FreezePage"];
        };
      };
    };
  };
  freeze: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["FreezeRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Freeze"];
        };
      };
    };
  };
  unfreeze: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["UnfreezeRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      204: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  list_grants: {
    parameters: {
      query?: {
        task?: string | null;
        tool?: string | null;
        /** @description The `next` of the page before. */
        cursor?: string | null;
        /** @description The most items on the page. */
        limit?: number;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["GrantPage"];
        };
      };
    };
  };
  get_grant: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        grant: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Grant"];
        };
      };
    };
  };
  revoke_grant: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        grant: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Grant"];
        };
      };
    };
  };
  list_held_tasks: {
    parameters: {
      query?: {
        /** @description The `next` of the page before. */
        cursor?: string | null;
        /** @description The most items on the page. */
        limit?: number;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["TaskStatePage"];
        };
      };
    };
  };
  inbox: {
    parameters: {
      query?: {
        /** @description The `next` of the page before. */
        cursor?: string | null;
        /** @description The most items on the page. */
        limit?: number;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["ActionPage"];
        };
      };
    };
  };
  me: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Me"];
        };
      };
    };
  };
  set_on_call: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["SetOnCallRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      204: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  list_people: {
    parameters: {
      query?: {
        /** @description The `next` of the page before. */
        cursor?: string | null;
        /** @description The most items on the page. */
        limit?: number;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["PersonPage"];
        };
      };
    };
  };
  add_person: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        person: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["AddPersonRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Person"];
        };
      };
    };
  };
  set_away: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        person: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["SetAwayRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Person"];
        };
      };
    };
  };
  disable_person: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        person: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Person"];
        };
      };
    };
  };
  enable_person: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        person: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Person"];
        };
      };
    };
  };
  invite_person: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        person: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Invitation"];
        };
      };
    };
  };
  show_policy: {
    parameters: {
      query?: {
        version?: string | null;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["StoredPolicy"];
        };
      };
    };
  };
  activate_policy: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["ActivatePolicyRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["PolicyChange"];
        };
      };
    };
  };
  diff_policy: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["DiffPolicyRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["PolicyChange"];
        };
      };
    };
  };
  policy_history: {
    parameters: {
      query?: {
        /** @description The `next` of the page before. */
        cursor?: string | null;
        /** @description The most items on the page. */
        limit?: number;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["ActivationPage"];
        };
      };
    };
  };
  roll_back_policy: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["RollBackPolicyRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["PolicyChange"];
        };
      };
    };
  };
  try_policy: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["TryPolicyRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["TestedPage"];
        };
      };
    };
  };
  list_questions: {
    parameters: {
      query?: {
        /** @description All of this task's, in place of the open ones. */
        task?: string | null;
        actor?: string | null;
        /** @description Only those that I can answer now. */
        mine?: boolean;
        /** @description The `next` of the page before. */
        cursor?: string | null;
        /** @description The most items on the page. */
        limit?: number;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["QuestionPage"];
        };
      };
    };
  };
  get_question: {
    parameters: {
      query?: {
        /** @description Seconds to wait. More than 600 is cut to that. */
        wait?: number | null;
      };
      header?: never;
      path: {
        question: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          /** @description With `wait`: `false` if the time ran out or the server is stopping, so ask again. */
          "Signoff-Wait-Over"?: "true" | "false";
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Question"];
        };
      };
    };
  };
  adopt: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        question: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["AdoptRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Action"];
        };
      };
    };
  };
  answer: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        question: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["AnswerRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Question"];
        };
      };
    };
  };
  supply_evidence: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        question: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["SupplyEvidenceRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Question"];
        };
      };
    };
  };
  pass_on: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        question: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["PassOnRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Question"];
        };
      };
    };
  };
  list_recovery: {
    parameters: {
      query?: {
        /** @description The `next` of the page before. */
        cursor?: string | null;
        /** @description The most items on the page. */
        limit?: number;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["CasePage"];
        };
      };
    };
  };
  reject_together: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["RejectTogetherRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["DecisionPage"];
        };
      };
    };
  };
  get_report: {
    parameters: {
      query?: {
        days?: number;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": {
            [key: string]: unknown;
          };
        };
      };
    };
  };
  list_reviews: {
    parameters: {
      query?: {
        /** @description Only those that I may review. */
        mine?: boolean;
        /** @description The `next` of the page before. */
        cursor?: string | null;
        /** @description The most items on the page. */
        limit?: number;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["ReviewPage"];
        };
      };
    };
  };
  list_tasks: {
    parameters: {
      query?: {
        actor?: string | null;
        agent?: string | null;
        search?: string | null;
        /** @description The tasks that have ended, in place of the open ones. */
        ended?: boolean;
        /** @description The `next` of the page before. */
        cursor?: string | null;
        /** @description The most items on the page. */
        limit?: number;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["TaskStatePage"];
        };
      };
    };
  };
  get_task: {
    parameters: {
      query?: {
        /** @description Lets a task be read before its first step. */
        actor?: string | null;
        /** @description Seconds to wait. More than 600 is cut to that. */
        wait?: number | null;
        /** @description With `wait`: values of `control`, with commas between. */
        until?: string;
      };
      header?: never;
      path: {
        task: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          /** @description With `wait`: `false` if the time ran out or the server is stopping, so ask again. */
          "Signoff-Wait-Over"?: "true" | "false";
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["TaskState"];
        };
      };
    };
  };
  call: {
    parameters: {
      query?: never;
      header?: {
        /** @description For a step with no `key`: the same value again is the same step. */
        "Idempotency-Key"?: string | null;
      };
      path: {
        task: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["CallRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Action"];
        };
      };
    };
  };
  cancel_task: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        task: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["CancelTaskRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["TaskState"];
        };
      };
    };
  };
  checkpoint: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        task: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["CheckpointRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      204: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  check: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        task: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["CheckRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Forecast"];
        };
      };
    };
  };
  start_child: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        task: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["StartChildRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["TaskState"];
        };
      };
    };
  };
  close_task: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        task: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["CloseTaskRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["TaskState"];
        };
      };
    };
  };
  earlier_call: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        task: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["EarlierCallRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["ActionPage"];
        };
      };
    };
  };
  escalate: {
    parameters: {
      query?: never;
      header?: {
        /** @description For a step with no `key`: the same value again is the same step. */
        "Idempotency-Key"?: string | null;
      };
      path: {
        task: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["EscalateRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Question"];
        };
      };
    };
  };
  list_task_events: {
    parameters: {
      query?: {
        /** @description The `seq` after which to start. */
        cursor?: number | null;
        /** @description The most items on the page. */
        limit?: number;
      };
      header?: never;
      path: {
        task: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["EventPage"];
        };
      };
    };
  };
  give_grant: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        task: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["GiveGrantRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Grant"];
        };
      };
    };
  };
  hand_back: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        task: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["HandBackRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["TaskState"];
        };
      };
    };
  };
  heard: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        task: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["HeardRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      204: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  hosted_call: {
    parameters: {
      query?: never;
      header?: {
        /** @description For a step with no `key`: the same value again is the same step. */
        "Idempotency-Key"?: string | null;
      };
      path: {
        task: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["HostedCallRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Turn"];
        };
      };
    };
  };
  add_note: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        task: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["AddNoteRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      204: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  ask: {
    parameters: {
      query?: never;
      header?: {
        /** @description For a step with no `key`: the same value again is the same step. */
        "Idempotency-Key"?: string | null;
      };
      path: {
        task: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["AskRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Question"];
        };
      };
    };
  };
  renew_lease: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        task: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["RenewLeaseRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["TaskState"];
        };
      };
    };
  };
  report_run: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        task: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["ReportRunRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Action"];
        };
      };
    };
  };
  sequence: {
    parameters: {
      query?: never;
      header?: {
        /** @description For a step with no `key`: the same value again is the same step. */
        "Idempotency-Key"?: string | null;
      };
      path: {
        task: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["SequenceRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Action"];
        };
      };
    };
  };
  take_over: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        task: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["TakeOverRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["TaskState"];
        };
      };
    };
  };
  withdraw: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        task: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["WithdrawRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["ActionPage"];
        };
      };
    };
  };
  list_tokens: {
    parameters: {
      query?: {
        /** @description The `next` of the page before. */
        cursor?: string | null;
        /** @description The most items on the page. */
        limit?: number;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["TokenPage"];
        };
      };
    };
  };
  create_token: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["CreateTokenRequest"];
      };
    };
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Token"];
        };
      };
    };
  };
  revoke_token: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        token: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["Token"];
        };
      };
    };
  };
  list_tools: {
    parameters: {
      query?: {
        /** @description The `next` of the page before. */
        cursor?: string | null;
        /** @description The most items on the page. */
        limit?: number;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Successful Response */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["ToolPage"];
        };
      };
    };
  };
}
