"""Background work and upkeep."""
