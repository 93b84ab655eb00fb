"""Studies that compare networks."""
