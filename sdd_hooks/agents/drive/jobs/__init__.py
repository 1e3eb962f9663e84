"""`drive --jobs`: independent tasks, each in a worktree of its own."""
