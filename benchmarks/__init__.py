"""The speed of an approved cycle, beside LangGraph and bare SQL. Run it with `make bench`."""
