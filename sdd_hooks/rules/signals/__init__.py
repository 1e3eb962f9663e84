"""What a task's work holds, as against whether its steps were taken."""
