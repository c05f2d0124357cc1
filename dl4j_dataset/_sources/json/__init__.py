"""JSON Lines and JSON objects."""
