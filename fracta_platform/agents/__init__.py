"""The swarm. Routes, tools and the scheduler are thin shells over the functions here."""
