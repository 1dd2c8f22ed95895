"""What runs an agent: a process on this machine, or a Job in a cluster."""
