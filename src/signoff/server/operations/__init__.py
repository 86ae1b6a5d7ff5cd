"""The inbox's pages beyond approval: questions, recovery, break-glass, tasks and administration."""
