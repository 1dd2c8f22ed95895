"""Staging the two tables of a Sigma hunt: rule files, and the raw records that the rules run on."""
