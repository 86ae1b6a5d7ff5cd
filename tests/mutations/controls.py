"""The catalog's second part: takeover, limits, what stands in for votes, questions and resuming."""

from functools import partial

from tests.mutations.mutation import caught_by, engine

kept = partial(caught_by, "integrations/test_kept_requests")

CONTROLS = [
    *kept(
        "its_old_key_does_not_send_it_for_another_call",
        ("engine.execution.taken_up.pick_up", "drop", "key_conflict"),
        ("engine.execution.taken_up.pick_up", "never", "noted.get"),
    ),
    *kept(
        "the_model_gets_its_result_although_the_preview_no_longer_runs",
        ("engine.execution.taken_up._is_unheard", "False", "is_kept(row.call_key)"),
    ),
    *kept(
        "only_the_one_whose_repeat_the_framework_refuses_is_withdrawn",
        ("engine.execution.taken_up.pick_up", "never", "call.dropped"),
        ("engine.execution.taken_up.pick_up", "drop", "turn_places.cancel"),
    ),
    *kept(
        "it_is_replaced_if_the_model_puts_another_write_before_it",
        ("engine.execution.taken_up.pick_up", "never", "_would_overtake"),
        ("engine.execution.taken_up.pick_up", "drop", "cancelled"),
    ),
    *engine(
        "decisions/test_actor_seat",
        "a_yes_that_is_taken_back_closes_the_request_to_staff",
        ("decisions.votes.revoke", "drop", "consent.withdrawn"),
    ),
    *engine(
        "decisions/test_actor_seat",
        "no_role_name_delegate_backup_or_second_hat_fills_a_seat_that_is_not_theirs",
        ("decisions.break_glass.use", "never", "waits_for_actor"),
    ),
    *engine(
        "decisions/test_actor_seat",
        "a_seat_that_the_policy_adds_meanwhile_stops_the_call",
        ("guards.pre_send_checks._consent_stands", "never", "today.actor"),
    ),
    *engine(
        "decisions/test_actor_seat",
        "she_consents_again_to_each_revision_even_if_the_rule_no_longer_applies",
        ("planning.actor_seat.kept", "None", "earlier.terms.actor"),
    ),
    *caught_by(
        "engine/decisions/test_actor_seat",
        "the_actor_is_asked_first_and_staff_after_her_yes",
        ("model.quorum.admits", "True", "self.consented"),
    ),
    *engine(
        "decisions/test_declining",
        "the_agents_word_that_she_has_spoken_earns_one_more_try",
        ("guards.declines._refuse_same", "True", "len(noes) == 1"),
    ),
    *engine(
        "decisions/test_declining",
        "variants_stop_after_max_declines_until_she_says_otherwise",
        ("guards.declines.check", "never", "asked >= policy.max_declines"),
    ),
    *engine(
        "decisions/test_declining",
        "a_changed_no_passes_no_check_that_a_new_call_would_fail",
        ("decisions.reconsider._check", "drop", "refuse_if_rejected"),
        ("decisions.reconsider._check", "drop", "may_write"),
    ),
    *caught_by(
        "readers/test_conditions",
        "neither_a_grant_nor_a_plain_allowance_covers_danger",
        ("engine.planning.assessment.assess", "False", "facts.danger"),
        ("policy.verdict._starting_tier", "never", "facts.danger"),
    ),
    *caught_by(
        "readers/test_gate",
        "what_is_forbidden_is_denied_under_any_policy",
        ("policy.verdict.judge", "never", "found.forbidden"),
    ),
    *caught_by(
        "readers/test_gate",
        "any_change_in_the_findings_makes_the_plan_stale",
        ("engine.planning.previews.second_reading", "True", "not found"),
    ),
    *engine(
        "tasks/test_takeover",
        "while_a_person_holds_the_task_its_agent_may_read_but_not_write",
        ("guards.pre_send_checks.may_write", "drop", "in_control("),
    ),
    *engine(
        "tasks/test_takeover",
        "a_lapsed_lease_leaves_the_task_paused_even_with_no_worker",
        ("guards.pre_send_checks.in_control", "never", "task.control != 'agent'"),
    ),
    *engine(
        "tasks/test_takeover",
        "a_resend_planned_before_a_takeover_is_fenced_after_the_hand_back",
        ("guards.pre_send_checks.in_control", "drop", "changed hands"),
    ),
    *engine(
        "tasks/test_takeover",
        "the_holders_approved_call_does_not_run_after_the_lease_lapsed",
        ("guards.pre_send_checks.by_hand", "True", "now < (task.lease_until or 0)"),
    ),
    *engine(
        "tasks/test_takeover",
        "a_takeover_drains_a_call_in_flight",
        ("guards.pre_send_checks.in_control", "never", "'draining'"),
    ),
    *engine(
        "tasks/test_takeover",
        "an_old_lease_is_fenced_even_if_the_same_person_holds_the_task_again",
        ("execution.propose._admit_once", "never", "lease_id"),
    ),
    *engine(
        "tasks/test_takeover",
        "the_holder_may_end_the_task",
        ("guards.pre_send_checks.may_write", "never", "'closed'"),
    ),
    *engine(
        "decisions/test_freezes",
        "a_freeze_is_checked_when_an_approval_is_consumed",
        ("guards.pre_send_checks.may_write", "drop", "not_frozen("),
    ),
    *engine(
        "guards/test_limits",
        "approved_calls_are_counted_again_as_they_are_sent",
        ("guards.pre_send_checks.still_approved", "drop", "within_limits("),
    ),
    *engine(
        "guards/test_limits",
        "calls_over_a_limit_are_denied_until_the_window_has_slid",
        ("planning.assessment.assess", "never", "limit.then is None"),
    ),
    *engine(
        "guards/test_limits",
        "small_amounts_add_up_exactly_and_raise_the_tier",
        ("planning.assessment.assess", "drop", "raise_to(limit.then"),
    ),
    *engine(
        "decisions/test_grants",
        "a_grant_is_checked_again_when_its_approval_is_used",
        ("guards.pre_send_checks.still_approved", "drop", "still_holds("),
    ),
    *engine(
        "decisions/test_grants",
        "a_grant_answers_for_a_person_until_its_uses_are_spent",
        ("guards.vote_substitutes.grant_for", "True", "grant.used < grant.uses"),
    ),
    *engine(
        "decisions/test_grants",
        "a_grant_ends_when_the_task_changes_hands",
        ("guards.vote_substitutes.covers", "False", "grant.epoch != task.epoch"),
    ),
    *engine(
        "decisions/test_break_glass",
        "the_role_must_still_be_held_when_the_plan_is_sent",
        ("guards.vote_substitutes.still_holds", "never", "policy.break_glass"),
    ),
    *engine(
        "tasks/test_takeover",
        "a_takeover_voids_what_is_pending_and_what_is_approved",
        ("tasks.takeover._interrupt", "drop", "void("),
    ),
    *engine(
        "tasks/test_takeover",
        "only_the_actor_an_operator_or_the_role_escalated_to_may_take_over",
        ("tasks.takeover.take_over", "drop", "_require_standing"),
    ),
    *engine(
        "tasks/test_takeover",
        "one_person_holds_a_task_at_a_time",
        ("tasks.takeover.take_over", "drop", "_held_by_another"),
        ("tasks.takeover.may_give_back", "drop", "_held_by_another"),
    ),
    *engine(
        "tasks/test_takeover",
        "a_takeover_pauses_child_tasks_and_the_hand_back_briefs_them",
        ("tasks.takeover._interrupt", "never", "child.task.control == 'agent'"),
        ("tasks.takeover.start_child", "never", "control != 'agent'"),
        ("tasks.takeover.may_give_back", "never", "waits_for_parent"),
    ),
    *engine(
        "tasks/test_takeover",
        "a_takeover_drains_a_call_in_flight_in_a_child_task",
        ("transaction.change.in_flight", "[]", "in_flight_below(self.session, self.task)"),
    ),
    *engine(
        "tasks/test_takeover",
        "a_child_does_not_return_to_the_agent_while_its_parent_is_held",
        ("decisions.hand_back._give_back", "never", "to_agent"),
    ),
    *engine(
        "tasks/test_cancel",
        "cancelling_reaches_actions_questions_and_every_generation_of_children",
        ("tasks.takeover._interrupt", "never", "child.task.control != 'closed'"),
        ("tasks.takeover.void", "drop", "end_question"),
    ),
    *engine(
        "tasks/test_cancel",
        "a_stranger_may_not_cancel",
        ("tasks.takeover.end", "drop", "_require_standing"),
    ),
    *engine(
        "decisions/test_rejections",
        "three_rejected_variants_in_a_row_pause_the_task_until_a_person_resumes_it",
        ("decisions.votes.reject", "drop", "count_rejection"),
        ("tasks.takeover.may_give_back", "drop", "_require_standing"),
    ),
    *engine(
        "decisions/test_together",
        "a_pause_cancels_none_of_the_requests_that_were_rejected_with_it",
        ("decisions.together.reject", "drop", "count_rejection"),
    ),
    *engine(
        "decisions/test_together",
        "a_refused_vote_stops_no_other_and_an_unknown_id_stops_all",
        ("decisions.together._require_ordinary", "never", "why_alone"),
    ),
    *engine(
        "decisions/test_rejections",
        "someone_who_could_decide_may_lift_a_rejection",
        ("decisions.votes.lift_rejection", "never", "may_lift"),
    ),
    *engine(
        "decisions/test_freezes",
        "only_an_operator_or_an_admin_sets_or_lifts_a_freeze",
        ("decisions.freezes._split", "never", "ROLES"),
    ),
    *engine(
        "decisions/test_offered_grants",
        "it_covers_no_line_that_asks_for_anything_else",
        ("guards.program_grants.covers", "True", "{*facts.asks_for} <= {*given.programs}"),
    ),
    *engine(
        "decisions/test_offered_grants",
        "a_script_is_allowed_only_with_the_content_that_was_approved",
        ("guards.program_grants.covers", "True", "given.script in (None, _content(facts))"),
    ),
    *engine(
        "decisions/test_offered_grants",
        "it_ends",
        ("guards.program_grants.limits", "False", "not part.offer_grants"),
        ("guards.program_grants.limits", "never", "rule.stops"),
    ),
    *engine(
        "guards/test_limits",
        "a_read_that_is_still_running_counts",
        ("execution.propose._free_read", "()", "ruling.policy.limits"),
    ),
    *engine(
        "guards/test_limits",
        "a_task_may_have_only_so_many_requests_waiting",
        ("guards.limits.room_to_wait", "never", "waiting >="),
    ),
    *engine(
        "guards/test_limits",
        "a_share_of_l1_calls_is_confirmed_and_asking_again_draws_no_new_lot",
        ("planning.assessment.assess", "never", "drawn"),
    ),
    *engine(
        "decisions/test_grants",
        "a_grant_covers_one_tool_one_condition_and_one_task_for_a_while",
        ("guards.vote_substitutes.covers", "True", "proves(policy, grant.condition, facts)"),
        ("guards.vote_substitutes.covers", "False", "now >= grant.expires_at"),
    ),
    *engine(
        "decisions/test_grants",
        "a_grant_for_one_permitted_tool_does_not_cover_another",
        ("guards.vote_substitutes.covers", "False", "grant.tool != facts.tool"),
    ),
    *engine(
        "decisions/test_grants",
        "a_grant_can_be_revoked",
        ("guards.vote_substitutes.covers", "False", "grant.revoked_at is not None"),
    ),
    *engine(
        "decisions/test_grants",
        "a_grant_ends_with_its_givers_role",
        ("guards.vote_substitutes.grant_for", "always", "empty_seats"),
    ),
    *engine(
        "decisions/test_grants",
        "a_grant_does_not_answer_a_spot_check",
        (
            "planning.assessment.assess",
            "over or facts.danger or duplicate",
            "drawn or over or facts.danger or duplicate",
        ),
    ),
    *engine(
        "decisions/test_grants",
        "a_grant_beyond_the_policy_or_its_giver_is_refused",
        ("decisions.grants.give", "never", "not eligible"),
        ("decisions.grants.give", "never", "permit.max_uses"),
    ),
    *engine(
        "decisions/test_break_glass",
        "break_glass_needs_the_role_the_plans_hash_and_a_reason",
        ("decisions.break_glass.use", "drop", "require_role"),
        ("decisions.break_glass.use", "drop", "require_hash"),
    ),
    *engine(
        "decisions/test_break_glass",
        "break_glass_approves_one_plan_and_raises_one_alert",
        ("decisions.break_glass.use", "drop", "break_glass.used"),
    ),
    *engine(
        "decisions/test_break_glass",
        "the_review_stays_open_until_someone_else_has_done_it",
        ("decisions.break_glass.may_review", "True", "by not in Names((review.person, actor))"),
    ),
    *engine(
        "planning/test_human_only",
        "adopting_the_agents_candidate_is_no_takeover",
        (
            "guards.pre_send_checks.by_hand",
            "row.origin != 'agent'",
            "row.origin != 'agent' and same(task.holder, row.actor) and now < (task.lease_until or 0)",
        ),
    ),
    *engine(
        "planning/test_questions",
        "only_the_actor_answers_and_only_once",
        ("decisions.answers._require", "never", "may_answer"),
        ("decisions.answers._require", "drop", "_require_open"),
    ),
    *engine(
        "planning/test_questions",
        "a_typed_form_is_validated_and_its_defaults_are_filled_in",
        ("decisions.answers._answer", "given", "_checked(question, given)"),
    ),
    *engine(
        "planning/test_questions",
        "silence_ends_a_question",
        ("planning.questions.expire_if_due", "never", "expires_at"),
    ),
    *engine(
        "decisions/test_escalation",
        "an_agent_answers_no_question_that_is_for_a_person",
        ("decisions.answers.supply_evidence", "never", "kind != 'evidence'"),
    ),
    *engine(
        "tasks/test_resume",
        "no_handler_runs_under_a_takeover_or_after_the_end",
        ("tasks.resume_handlers._claim", "False", "task.control != 'agent'"),
    ),
    *engine(
        "tasks/test_resume",
        "a_stalled_run_that_was_replaced_cannot_set_the_checkpoint_back",
        ("tasks.resume_handlers.save", "never", "own.task.resumer"),
    ),
    *engine(
        "tasks/test_resume",
        "a_write_with_no_key_that_a_replay_could_not_place_is_refused",
        ("execution.propose._traced", "drop", "refuse_repeat"),
    ),
    *engine(
        "decisions/test_policy_changes",
        "a_restarted_old_program_rolls_nothing_back",
        ("planning.active_policy.follows_code", "True", "session.get(PolicyRow, own.policy.version) is None"),
    ),
    *engine(
        "decisions/test_policy_changes",
        "once_a_person_has_activated_a_policy_code_changes_nothing",
        ("planning.active_policy.follows_code", "True", "session.get(Setting, _CHOSEN_BY) is None"),
    ),
    *engine(
        "decisions/test_policy_changes",
        "a_new_policy_becomes_active_with_its_first_work_and_an_older_program_keeps_to_both",
        ("transaction.policy_binding.of", "always", "own.version == active.version"),
    ),
    *engine(
        "decisions/test_policy_changes",
        "a_guarded_policy_is_replaced_only_when_someone_else_approves",
        ("decisions.policies._activate", "never", "active.version != policy.version"),
        ("decisions.edits._require_editor", "never", "replacement.TOOL"),
    ),
    *engine(
        "decisions/test_policy_changes",
        "a_policy_that_fails_its_tests_is_activated_by_nobody",
        ("planning.active_policy.at_work", "drop", "require_passing"),
        ("decisions.policies.activate", "drop", "require_passing"),
    ),
]
