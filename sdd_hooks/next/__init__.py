"""What is due, and the ways out of a refusal."""
