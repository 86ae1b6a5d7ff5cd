"""MCP: a proxy that puts any server behind the gate, and the front that `signoff serve` shares with it."""
