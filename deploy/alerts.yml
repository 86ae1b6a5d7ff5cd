# Prometheus rules for Signoff. Every server of one database gives the same figures, hence `max`.
groups:
  - name: signoff
    rules:
      - alert: SignoffDown
        expr: absent(signoff_queue_depth)
        for: 5m
        labels: {severity: page}
        annotations: {summary: "No Signoff server can be scraped. Risky calls are not running."}
      - alert: SignoffUnknownOutcome
        expr: max by (job) (signoff_oldest_unknown_age_seconds) > 900
        labels: {severity: page}
        annotations: {summary: "A call may have taken effect, and nobody has settled it. Run `signoff recovery`."}
      - alert: SignoffNoWorker
        expr: time() - max by (job) (signoff_worker_seen_timestamp_seconds) > 180
        labels: {severity: page}
        annotations: {summary: "No worker is running, so nobody is told of anything. Run `signoff doctor`."}
      - alert: SignoffChannelFailing
        expr: max by (job) (signoff_failing_channels) > 0
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: "Notices are not getting through. Run `signoff channel list`."}
      - alert: SignoffBreakGlassUnreviewed
        expr: max by (job) (signoff_queue_depth{queue="reviews"}) > 0
        for: 24h
        labels: {severity: ticket}
        annotations: {summary: "Someone approved alone a day ago, and nobody has reviewed it."}
      - alert: SignoffRequestsTimingOut
        expr: max by (job, tool, tier) (signoff_timeout_ratio > 0.2 and signoff_interruptions >= 10)
        for: 1h
        labels: {severity: ticket}
        annotations: {summary: "Requests for {{ $labels.tool }} run out undecided. Check who is told."}
      - alert: SignoffRubberStamping
        expr: max by (job, tool, tier) (signoff_hasty_approval_ratio > 0.5 and signoff_approvals >= 10)
        for: 1h
        labels: {severity: ticket}
        annotations: {summary: "Most approvals of {{ $labels.tool }} come too fast to have been read."}
      - alert: SignoffFactsKeepChanging
        expr: max by (job, tool, tier) (signoff_recheck_failure_ratio > 0.2 and signoff_approvals >= 10)
        for: 1h
        labels: {severity: ticket}
        annotations: {summary: "Approvals of {{ $labels.tool }} often fail the re-check. They wait too long."}
