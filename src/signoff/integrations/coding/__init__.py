"""What the hooks of Claude Code, Codex and Gemini CLI share."""
