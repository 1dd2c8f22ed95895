"""From files, rows and tool replies to a dataset. Start at `pipeline.stage`."""
