"""A seeded simulator over the real engine and store. docs/explanation/simulator.md describes it."""
