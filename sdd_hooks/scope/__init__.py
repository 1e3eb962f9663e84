"""Which paths a task may touch, and why."""
