"""Evidence: the key that guards secrets and signs for the gate."""
