"""The catalog's third part: sequences, calls that come after another, and narrowing."""

from functools import partial

from tests.mutations.mutation import caught_by, engine

order = partial(engine, "execution/test_order")
sequences = partial(engine, "execution/test_sequences")
guards = partial(engine, "execution/test_sequence_guards")
amendments = partial(engine, "decisions/test_sequence_amendments")
narrow = partial(engine, "decisions/test_narrow")
narrow_steps = partial(engine, "decisions/test_narrow_steps")

ORDERING = [
    # A call waits for the one before it, and ends if that does not succeed.
    *order("it_runs_only_once_the_earlier_one_has_succeeded", ("execution.consume.consume", "never", "row.waits")),
    *order("a_failure_cancels_all_that_follow", ("planning.followers.settle", "always", "has_worked")),
    *order("after_an_action_that_has_ended", ("guards.order.join", "never", "place.unmet")),
    *order("edits_of_either_call_keep_the_order", ("planning.followers.settle", "never", "ended.next_id")),
    *order(
        "a_grant_does_not_cover_a_write_whose_earlier_one_failed",
        ("planning.followers._settle_turn", "never", "has_worked"),
    ),
    # One decision covers every step, and nothing else.
    *sequences(
        "one_request_takes_every_seat_and_runs_its_steps_in_order",
        ("planning.sequence_seal.seal", "steps[0].row.tier", "max(step.row.tier or 'L0' for step in steps)"),
    ),
    *guards(
        "it_needs_the_seats_of_every_step_and_bars_whom_any_step_bars",
        ("planning.sequence_seal._joint_terms", "each[0].seats", "tuple(counted.elements())"),
        ("planning.sequence_seal._joint_terms", "()", "tuple(sorted(barred))"),
    ),
    *sequences(
        "a_step_is_not_decided_alone_and_a_sequence_is_not_edited",
        ("decisions.refusals.require_own_request", "never", "rides_along"),
    ),
    *sequences(
        "grants_pass_it_only_if_they_cover_every_step",
        ("planning.sequence_seal._spend_grants_only_if_enough", "never", "not enough"),
    ),
    *sequences(
        "a_step_that_is_not_the_listed_one_is_not_sent", ("guards.sequence_approval.of", "never", "listed.action")
    ),
    *guards(
        "no_step_is_sent_once_the_stored_plan_of_its_sequence_has_changed",
        ("guards.sequence_approval._listed", "never", "stored is None"),
    ),
    *guards(
        "a_step_of_a_revoked_sequence_is_not_sent_even_if_its_row_says_approved",
        ("guards.sequence_approval.of", "never", "approved_at"),
    ),
    # Each step is checked at its turn.
    *sequences(
        "it_is_stopped_between_steps",
        ("guards.pre_send_checks._sequence_still_approved", "drop", "_fill("),
        ("decisions.votes.revoke", "never", "steps_to_stop"),
    ),
    *guards(
        "a_step_is_not_sent_if_the_policy_has_since_given_it_another_seat",
        ("guards.pre_send_checks._sequence_still_approved", "drop", "todays_seats("),
    ),
    *guards(
        "a_step_is_stale_if_another_task_has_done_the_same_since",
        ("guards.sequence_approval.is_earlier_step", "True", "twin.sequence_id == row.sequence_id"),
    ),
    *sequences(
        "a_version_that_an_earlier_step_returned_is_no_change",
        ("planning.step_versions.as_shown", "True", "version == now[name].get('version')"),
        ("planning.revisions.recheck", "None", "'L2'"),
    ),
    *guards(
        "a_step_that_is_asked_separately_is_asked_even_if_its_preview_adds_nothing",
        ("execution.consume.execute", "never", "separately"),
    ),
    *sequences(
        "the_first_step_that_fails_stops_the_rest",
        (
            "transaction.sequence_state._conclude",
            "'failed'",
            "'partial' if changed else 'stale' if stale else 'failed'",
        ),
    ),
    *amendments(
        "the_rest_is_one_new_sequence_however_often_it_is_asked_for_or_stops",
        ("decisions.sequence_amendments.rest", "False", "step.state == 'succeeded'"),
    ),
    *amendments(
        "a_batch_that_stopped_gets_only_its_other_items_and_is_undone_whole",
        ("decisions.sequence_amendments._again", "True", "target.name not in sent"),
    ),
    *amendments(
        "nothing_follows_an_unknown_outcome_until_it_is_settled",
        (
            "decisions.sequence_amendments.under_way",
            "None",
            "next((step for step in steps if step.state in states.IN_DOUBT), None)",
        ),
    ),
    *caught_by(
        "audit/test_sequences",
        "a_forged_history_of_a_sequence_is_caught",
        ("audit.protocol._step_moved", "drop", "is_next"),
        ("audit.protocol._step_moved", "drop", "its sequence is not approved"),
    ),
    # What was dropped never runs, and what is left is approved again.
    *narrow(
        "the_rest_is_a_new_plan_with_true_totals_and_no_votes",
        ("planning.dropped_targets.is_kept", "True", "target.name not in names"),
    ),
    *narrow(
        "a_target_whose_name_holds_a_secret_stays_dropped_and_hidden",
        ("planning.dropped_targets.is_kept", "False", "digest(core, target) in masked"),
    ),
    *narrow(
        "the_same_call_again_goes_without_them_too",
        ("planning.dropped_targets.still_dropped", "always", "last is None"),
    ),
    *guards(
        "dropping_targets_does_not_take_a_batch_below_the_rule_that_raised_it",
        ("planning.revisions.follow", "never", "draft.dropped"),
    ),
    *narrow("an_atomic_batch_is_refused", ("decisions.narrow._opened", "never", "_why_not")),
    *narrow(
        "what_cannot_be_dropped_changes_nothing",
        ("decisions.narrow._require", "never", "may_edit"),
        ("decisions.narrow._opened", "drop", "require_hash"),
    ),
    *narrow_steps(
        "the_other_steps_run_in_order_on_a_new_approval",
        ("planning.dropped_steps.without", "True", "step.row.id not in gone"),
    ),
    *narrow_steps("a_dropped_step_does_not_come_back", ("planning.dropped_steps.leave_out", "never", "alike and")),
]
