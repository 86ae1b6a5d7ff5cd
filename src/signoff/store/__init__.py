"""Tables, queries, migrations and wake-ups: the only place that knows SQL."""
