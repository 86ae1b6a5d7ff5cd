"""Signoff's speed, beside LangGraph, DBOS and bare SQL. Run it with `make bench`."""
