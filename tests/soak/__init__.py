"""Many real processes on one PostgreSQL, killed at random. `make soak` runs it."""
