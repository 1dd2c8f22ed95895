"""Confines a run with Landlock and seccomp, and without capabilities."""
