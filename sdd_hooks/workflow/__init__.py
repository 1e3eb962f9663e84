"""One function per command: load, judge, write."""
