"""What reviewers and implementers write back, read into values."""
