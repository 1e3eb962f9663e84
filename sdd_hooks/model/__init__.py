"""Frozen values that every layer shares. Named tuples, because hooks pay for each import."""
