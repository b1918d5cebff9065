"""Adds a detector to a trained model, whose own weights stay as they are."""
