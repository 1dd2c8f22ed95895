"""The gateway's strategy tools: finding strategies, planning their tables, and tracking each run as a session."""
