"""Where an agent works: a git worktree, or a plain directory."""
