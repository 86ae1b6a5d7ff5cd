"""A seeded simulator over the real engine and store. docs/simulator.md describes it."""
