"""From a source's records to typed columns."""
