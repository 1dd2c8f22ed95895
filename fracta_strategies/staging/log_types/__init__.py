"""The log-type engine: recognises each record of a source, and maps it to an event."""
