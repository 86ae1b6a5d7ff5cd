"""Declaring a tool: from an annotated function, from a JSON Schema, or from an HTTP endpoint."""
