"""Recording results and deadlines."""
