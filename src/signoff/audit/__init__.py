"""Evidence: the keys, execution tokens, and the export's format and verifier."""
