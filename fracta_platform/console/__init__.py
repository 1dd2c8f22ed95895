"""The web console: server-rendered pages over the functions that the API and the tools use."""
