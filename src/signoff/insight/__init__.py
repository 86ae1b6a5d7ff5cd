"""Whether the gate is working: its health, its measures, and what another policy would have done."""
