"""The safety checks, and the tests that must fail without each. `Mutation` says how to read an entry."""

from tests.mutations.controls import CONTROLS
from tests.mutations.mutation import caught_by, engine
from tests.mutations.ordering import ORDERING

MUTATIONS = [
    # Only the plan that was shown and approved is sent.
    *engine(
        "execution/test_consume",
        "a_stored_plan_or_vote_that_was_altered_is_not_sent",
        ("guards.pre_send_checks.intact", "False", "plan.hash != row.plan_hash"),
        ("guards.pre_send_checks.intact", "True", "_describes(plan.head, row)"),
        ("transaction.action_record.ayes", "vote.subject == subject", "(vote.subject, vote.plan_hash) == wanted"),
    ),
    *engine(
        "execution/test_consume",
        "a_target_that_changed_or_went_makes_the_plan_stale",
        ("execution.consume._consume", "never", "moved"),
        ("planning.previews.second_reading", "always", "loaded.plan.shows"),
    ),
    *engine(
        "planning/test_condition_facts",
        "new_evidence_stops_a_plan_only_if_the_policy_would_be_stricter",
        ("guards.pre_send_checks.still_approved", "drop", "changed_evidence.check("),
    ),
    *engine(
        "execution/test_consume",
        "a_tool_that_now_reads_the_arguments_differently_does_not_run_the_old_plan",
        ("execution.consume.execute", "always", "reads_as_planned"),
    ),
    *engine(
        "execution/test_reconcile",
        "a_process_with_another_version_of_the_tool_neither_sends_nor_resends",
        ("execution.consume.execute", "never", "core.tools.of"),
    ),
    *engine(
        "execution/test_consume",
        "a_revocation_during_the_second_preview_stops_the_call",
        ("execution.consume._consume", "never", "state != 'approved'"),
    ),
    *engine(
        "execution/test_consume",
        "voters_and_actor_must_still_be_in_good_standing",
        ("execution.consume.consume", "drop", "checks.still_approved"),
        ("guards.pre_send_checks.still_approved", "drop", "quorum("),
        ("guards.pre_send_checks.still_approved", "drop", "may_write("),
        ("guards.pre_send_checks.may_write", "never", "standing.disabled"),
    ),
    *engine(
        "execution/test_consume",
        "the_actor_must_still_have_the_role_that_the_tool_requires",
        ("guards.pre_send_checks.still_approved", "True", "judged[1].is_for(*rights)"),
    ),
    *engine(
        "execution/test_consume",
        "the_last_valid_time_in_the_plan_holds_whatever_the_row_says",
        ("guards.pre_send_checks.in_time", "never", "change.now >= last"),
    ),
    *engine(
        "execution/test_consume",
        "a_stricter_policy_from_any_process_blocks_and_an_unrelated_one_does_not",
        ("guards.pre_send_checks.todays_policy", "never", "verdict.tier >"),
        ("guards.pre_send_checks.todays_policy", "drop", "check_evidence"),
        ("guards.pre_send_checks.still_approved", "drop", "todays_seats("),
    ),
    *engine(
        "decisions/test_votes",
        "a_vote_must_name_this_very_plan",
        ("decisions.votes.open_vote", "drop", "require_hash"),
    ),
    *engine(
        "decisions/test_votes",
        "someone_without_a_seat_can_decide_nothing_and_the_try_is_audited",
        ("decisions.votes.open_vote", "never", "may_vote"),
        ("decisions.edits._require_editor", "never", "may_edit"),
    ),
    *engine(
        "decisions/test_votes",
        "two_people_in_two_roles_approve_from_a_process_with_no_tools",
        ("decisions.votes.say_yes", "always", "not empty"),
    ),
    *engine(
        "decisions/test_votes",
        "silence_expires_a_request_with_no_worker_running",
        ("outcomes.deadlines.apply", "always", "is_due"),
    ),
    *engine(
        "decisions/test_votes",
        "an_edit_is_tiered_afresh_but_never_lower",
        ("planning.assessment.assess", "never", "row.tier > verdict.tier"),
    ),
    *engine(
        "decisions/test_votes",
        "an_edit_starts_with_no_votes_and_at_l3_costs_the_editor_theirs",
        ("planning.assessment.assess", "[]", "row.edited_by"),
    ),
    *engine(
        "identity/test_people",
        "a_disabled_actor_can_neither_call_nor_confirm",
        ("planning.assessment.assess", "drop", "checks.may_write"),
    ),
    *engine(
        "execution/test_propose",
        "a_key_names_one_call_in_one_task",
        ("execution.propose._same_call", "never", "row.input_hash"),
    ),
    *engine(
        "execution/test_races",
        "first_calls_that_meet_under_one_key_are_one_call",
        ("execution.propose._admit_once", "never", "_same_call"),
    ),
    *engine(
        "maintenance/test_audit",
        "the_chain_says_who_did_what_to_which_plan",
        ("transaction.change.move", "drop", "self.event"),
    ),
    # Nothing is sent again without proof, de-duplication or a person's decision.
    *engine(
        "execution/test_consume",
        "an_unclassified_exception_is_unknown_and_never_sent_again",
        ("execution.send._meaning", "True", "draft.is_read"),
    ),
    *engine(
        "decisions/test_resolve",
        "a_late_error_settles_nothing",
        ("outcomes.deadlines._lose_executor", "never", "none_could_land"),
        ("outcomes.late_results.receive", "always", "none_could_land"),
    ),
    *engine(
        "guards/test_duplicate_effects",
        "a_twin_is_denied_while_the_first_is_executing",
        ("guards.duplicate_effects.refuse_if_held", "never", "effect.holder"),
        ("execution.consume.consume", "drop", "holder=row.id"),
    ),
    *engine(
        "guards/test_duplicate_effects",
        "a_twin_approved_earlier_is_denied_at_consumption",
        ("execution.consume.consume", "never", "effect.holder"),
    ),
    *engine(
        "guards/test_duplicate_effects",
        "of_two_waiting_twins_only_one_runs",
        ("execution.consume.consume", "never", "twin_seen"),
        ("transaction.change._settle_effect", "never", "may_have_changed"),
    ),
    *engine(
        "guards/test_duplicate_effects",
        "the_lock_is_held_until_the_outcome_is_settled",
        ("transaction.change._settle_effect", "always", "releases"),
    ),
    *caught_by(
        "integrations/test_errored",
        "three_tries_make_one_effect_and_the_card_of_the_repeat_shows_the_error",
        ("engine.planning.assessment.assess", "never", "twin.error and"),
        ("engine.execution.hosted._error_means", "'no_effect'", "'error'"),
        ("engine.transaction.change._settle_effect", "('succeeded', 'partial')", "('succeeded', 'partial', 'errored')"),
    ),
    *caught_by(
        "integrations/test_errored",
        "at_l3_an_error_stays_unknown_and_is_held",
        ("engine.execution.hosted._error_means", "False", "row.tier == 'L3'"),
    ),
    *caught_by(
        "integrations/test_hosted_batches",
        "an_items_own_error_is_not_taken_for_no_effect",
        ("engine.execution.hosted._error_means", "False", "row.batch == 'items'"),
    ),
    *caught_by(
        "integrations/test_hosted_batches",
        "a_report_that_is_stored_after_its_host_has_given_up_starts_no_further_item",
        ("engine.execution.hosted.report", "False", "outcome.last"),
    ),
    *caught_by(
        "integrations/test_hosted_batches",
        "an_undo_is_only_for_the_agent_and_the_place_of_the_original",
        ("engine.execution.hosted._pinned", "True", "_is_of(row, call.tool, hosting.tool)"),
        ("engine.operations.steps._require_host", "never", "row.hosted"),
    ),
    *caught_by(
        "engine/execution/test_reconcile",
        "not_seen_is_no_proof_so_it_is_asked_with_backoff_and_then_goes_to_a_person",
        ("tools.runner.check", "isinstance(answer, NotApplied | NotSeen)", "isinstance(answer, NotApplied)"),
    ),
    *caught_by(
        "integrations/test_mcp_recovery",
        "a_look_up_proves_only_what_the_policy_names",
        ("engine.planning.hosted_tool.finding", "True", "shows(proof.applied_if)"),
        ("engine.planning.hosted_tool.finding", "False", "answer.status != 'read'"),
    ),
    *caught_by(
        "integrations/test_errored",
        "a_late_error_ends_the_doubt_and_takes_back_no_recorded_effect",
        ("engine.outcomes.late_results.receive", "states.IN_DOUBT", "(*states.IN_DOUBT, 'failed')"),
    ),
    *caught_by(
        "integrations/test_hosted",
        "a_running_report_never_shortens_the_time_that_a_run_was_given",
        ("engine.execution.hosted._keep_alive", "silent_for", "silent_for or attempt.report_within"),
    ),
    *engine(
        "execution/test_uncollected",
        "later_the_same_call_is_new_and_its_card_says_that_it_was_done_before",
        ("execution.propose._same_call", "never", "is_too_old"),
        ("guards.duplicate_effects.check", "recent", "recent or unheard"),
    ),
    *caught_by(
        "engine/decisions/test_backups",
        "who_is_enough_after_the_escalation",
        ("policy.verdict._backups", "True", "seats == ['approver']"),
        ("policy.verdict._backups", "roles", "roles - set(seats)"),
        ("policy.verdict._backups", "never", "naming :="),
    ),
    *engine(
        "guards/test_duplicate_effects",
        "a_rejected_twin_gets_the_earlier_reason_for_an_hour_and_a_warning_elsewhere",
        ("guards.duplicate_effects.refuse_if_rejected", "never", "REJECTED_TWIN"),
    ),
    *engine(
        "guards/test_duplicate_effects",
        "a_retry_and_a_replay_after_a_passing_denial_are_one_call",
        ("decisions.retry_and_undo._retry", "never", "row.live_key"),
    ),
    *engine(
        "execution/test_reconcile",
        "not_seen_is_no_proof_so_it_is_asked_with_backoff_and_then_goes_to_a_person",
        ("execution.reconcile.act", "None", "_why_not_resend(core, change, loaded, draft)"),
        ("decisions.retry_and_undo._retry", "never", "row.state not in _RETRIABLE"),
    ),
    *engine(
        "execution/test_reconcile",
        "the_window_is_counted_from_the_first_attempt",
        ("execution.reconcile._why_not_resend", "never", "started_at + window"),
        ("execution.reconcile._why_not_resend", "tries[-1]", "tries[0]"),
    ),
    *engine(
        "execution/test_reconcile",
        "a_resend_that_could_arrive_after_the_window_is_not_made",
        ("execution.reconcile._why_not_resend", "change.now", "change.now + margin"),
    ),
    *engine(
        "execution/test_reconcile",
        "a_window_declared_after_the_plan_was_made_allows_no_resend",
        ("execution.reconcile._why_not_resend", "tool.spec.dedupes_for", "loaded.plan.head['dedupes_for']"),
    ),
    *engine(
        "execution/test_reconcile",
        "resends_are_bounded",
        ("execution.reconcile._why_not_resend", "never", "MOST_RESENDS"),
    ),
    *engine(
        "execution/test_reconcile",
        "a_resend_that_was_stale_is_not_made_again",
        ("execution.reconcile._why_not_resend", "never", "== 'stale'"),
    ),
    *engine(
        "execution/test_reconcile",
        "a_resend_passes_the_checks_of_consumption_again",
        ("execution.reconcile._why_not_resend", "drop", "still_approved"),
        ("guards.pre_send_checks.still_approved", "drop", "in_time("),
    ),
    *engine(
        "execution/test_reconcile",
        "a_plan_that_was_altered_after_its_first_attempt_is_not_sent_again",
        ("guards.pre_send_checks.still_approved", "drop", "intact("),
    ),
    *engine(
        "execution/test_reconcile",
        "a_tool_that_now_reads_the_arguments_differently_does_not_resend",
        ("execution.reconcile._why_not_resend", "never", "reads_as_planned"),
    ),
    *engine(
        "execution/test_reconcile",
        "a_resend_uses_the_same_key_and_does_not_run_the_preview_again",
        ("outcomes.attempts.item_key", "f'{row.idempotency_key}{row.attempt}'", "row.idempotency_key or ''"),
    ),
    *engine(
        "execution/test_reconcile",
        "a_conflict_goes_to_a_person_and_is_not_sent_again",
        ("execution.reconcile.act", "never", "'conflict'"),
    ),
    *engine(
        "execution/test_reconcile",
        "proof_of_no_effect_from_before_a_resend_does_not_fail_it",
        ("execution.reconcile.act", "never", "asked.row.attempt"),
    ),
    *engine(
        "execution/test_reconcile",
        "a_refused_resend_says_nothing_about_the_first_attempt",
        ("execution.send.settle", "never", "none_could_land"),
    ),
    *engine(
        "execution/test_reconcile",
        "a_retry_passes_the_checks_of_consumption_again",
        ("execution.send._retry", "drop", "still_approved"),
    ),
    *engine(
        "execution/test_reconcile",
        "an_executor_given_up_in_the_pause_does_not_retry",
        ("execution.send._retry", "never", "'executing'"),
    ),
    *engine(
        "decisions/test_resolve",
        "a_claim_that_it_did_not_happen_stops_resends",
        ("execution.reconcile.act", "never", "row.state != 'outcome_unknown'"),
    ),
    *engine(
        "decisions/test_resolve",
        "that_it_did_not_happen_takes_the_original_quorum",
        ("decisions.resolve._did_not_happen", "never", "empty_seats"),
        ("decisions.resolve._did_not_happen", "never", "may_say_no_effect"),
    ),
    *engine(
        "decisions/test_resolve",
        "only_an_operator_resolves",
        ("decisions.resolve.resolve", "drop", "require_role"),
    ),
    *engine(
        "decisions/test_resolve",
        "a_late_receipt_is_held_against_what_people_recorded",
        ("outcomes.late_results.weigh", "drop", "attention='contradiction'"),
    ),
    # A batch repeats no item, and a compensation undoes only what is still as it was left.
    *engine(
        "execution/test_batches",
        "each_item_has_its_own_key_version_outcome_and_operation",
        ("outcomes.attempts.item_key", "False", "row.batch == 'items'"),
    ),
    *engine(
        "execution/test_batches",
        "after_an_item_in_doubt_the_rest_is_not_sent_but_can_be_proposed",
        ("execution.send.__init__", "True", "loaded.row.attempt == 1"),
        ("decisions.retry_and_undo._rest", "{}", "amending.touched(core, change, undos if first.purpose else parts)"),
    ),
    *engine(
        "execution/test_batches",
        "a_remainder_covers_only_the_rest_even_if_the_preview_lists_everything",
        ("planning.draft.set_facts", "never", "draft.scope is not None and"),
    ),
    *engine(
        "execution/test_batches",
        "a_batch_stops_when_its_actor_is_disabled",
        ("execution.send._next_item", "drop", "may_write"),
    ),
    *engine(
        "execution/test_batches",
        "accepting_a_batch_voids_its_remainder_so_that_a_new_call_cannot_meet_it",
        ("decisions.resolve._accept", "drop", "void_unsent"),
        ("decisions.retry_and_undo._why_no_rest", "never", "CLOSED"),
    ),
    *engine(
        "execution/test_batches",
        "a_batch_cannot_be_accepted_while_its_remainder_is_in_doubt",
        ("decisions.resolve._accept", "never", "UNDER_WAY"),
    ),
    *engine(
        "execution/test_batches",
        "a_late_receipt_voids_a_remainder_that_would_repeat_its_item",
        ("outcomes.late_results._correct", "drop", "void_unsent(change, parts"),
    ),
    *engine(
        "execution/test_batches",
        "a_failed_batch_that_a_late_receipt_makes_partial_holds_the_lock_again",
        ("outcomes.late_results._correct", "drop", "holder=row.id"),
    ),
    *engine(
        "execution/test_batches",
        "a_batch_that_was_sent_again_whole_has_no_remainder",
        ("decisions.retry_and_undo._why_no_rest", "never", "first.next_id"),
    ),
    *engine(
        "decisions/test_compensation",
        "a_remainder_and_a_compensation_are_never_under_way_together",
        ("decisions.retry_and_undo._compensate", "never", "part.state in"),
        ("decisions.retry_and_undo._why_no_rest", "never", "undoes_it"),
    ),
    *engine(
        "decisions/test_compensation",
        "a_compensation_in_doubt_is_reconciled_and_not_proposed_twice",
        ("decisions.retry_and_undo._compensate", "never", "earlier.state"),
    ),
    *engine(
        "decisions/test_compensation",
        "an_item_that_a_late_receipt_adds_is_undone_too_and_none_twice",
        ("decisions.retry_and_undo._compensate", "True", "name not in undone"),
        ("outcomes.late_results._correct", "drop", "batch_family.undos"),
    ),
    *engine(
        "decisions/test_compensation",
        "only_what_took_effect_and_disclosed_a_way_back_can_be_undone",
        ("decisions.retry_and_undo._compensate", "never", "row.state not in"),
    ),
    *engine(
        "decisions/test_compensation",
        "only_people_close_to_the_action_may_ask_and_no_agent",
        ("decisions.retry_and_undo._compensate", "drop", "require_may_amend"),
    ),
    *engine(
        "decisions/test_compensation",
        "a_change_since_is_told_by_version_or_value_or_the_card_says_that_it_cannot_be",
        ("planning.previews._read", "drop", "someone has changed"),
    ),
    *engine(
        "decisions/test_compensation",
        "the_undo_window_binds_both_asking_and_sending",
        ("decisions.retry_and_undo._undo_window", "never", "change.now >= last"),
        ("planning.admit._plan", "None", "row.valid_until"),
    ),
    *CONTROLS,
    *ORDERING,
    # The policy's own refusals.
    *caught_by(
        "policy/test_verdict",
        "never_beats_an_allowance_and_offers_the_safer_tool",
        ("policy.verdict.judge", "drop", "never allows"),
    ),
    *caught_by(
        "policy/test_verdict",
        "a_condition_that_cannot_be_answered_denies_and_names_the_entry",
        (
            "policy.verdict._matching",
            "entry.covers(facts.tool) and gaps.proves(policy, entry.when, facts)",
            "entry.covers(facts.tool) and gaps.restricts(policy, entry, facts, entries)",
        ),
    ),
    *caught_by(
        "policy/test_verdict",
        "a_required_role_blocks_even_a_read",
        ("policy.verdict._check_role", "never", "actor_roles"),
    ),
    *caught_by(
        "policy/test_verdict",
        "required_evidence_blocks_until_the_preview_has_it",
        ("engine.planning.assessment.assess", "drop", "check_evidence"),
    ),
    *caught_by(
        "policy/test_verdict",
        "a_tool_for_people_only_is_denied_to_the_agent",
        ("policy.verdict.judge", "never", "human_only"),
    ),
    *caught_by(
        "policy/test_verdict",
        "an_allowance_does_not_rest_on_facts_that_no_preview_gave",
        ("policy.verdict._starting_tier", "never", "isinstance(applies, Gap)"),
    ),
    *caught_by(
        "policy/test_gaps",
        "an_entry_that_names_the_tool_applies_and_names_the_missing_fact",
        ("policy.verdict._matching", "never", "applies.binds"),
    ),
    *caught_by(
        "policy/test_gaps",
        "an_entry_for_all_tools_sends_a_write_to_a_person_and_not_a_read",
        ("policy.verdict._matching", "drop", "unchecked.append"),
    ),
    *caught_by(
        "policy/test_gaps",
        "a_limit_in_one_currency_does_not_pass_another",
        ("policy.gaps.of_limit", "never", "not in counted"),
    ),
    # An undo destroys no later work.
    *caught_by(
        "runtime/test_undo",
        "undo_refuses_and_changes_nothing_after_a_later_change",
        ("runtime.undo._conflicts", "never", "is_half_done"),
        ("runtime.undo._conflicts", "never", "is_gone"),
    ),
    *caught_by(
        "runtime/test_undo",
        "a_call_whose_end_was_never_reported_is_undone_only_by_force",
        ("runtime.undo._restore", "never", "not force"),
    ),
    *caught_by(
        "cli/test_undo",
        "undo_says_why_it_cannot",
        ("engine.decisions.undo_files.report", "drop", "require_may_amend"),
    ),
]
