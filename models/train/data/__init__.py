"""Training examples: where objects come from and how their views are made."""
