"""Briefs for agents, their replies, and the unattended controller."""
