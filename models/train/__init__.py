"""Trains the pyramid and heads of a Kestrel model."""
