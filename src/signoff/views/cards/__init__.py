"""Cards: actions, questions and tasks as people read them."""
