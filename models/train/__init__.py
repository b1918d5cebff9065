"""Trains Kestrel models: the shipped one, and the paper's."""
