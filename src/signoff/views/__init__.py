"""What callers see: actions, questions, reports and cards."""
