"""`scan`: recognise every file of some evidence, and run each strategy that its events can feed."""
