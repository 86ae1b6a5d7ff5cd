"""Who controls a task, and how it resumes."""
