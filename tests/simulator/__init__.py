"""A seeded simulator over the real engine and store. docs/explanation/testing.md describes it."""
