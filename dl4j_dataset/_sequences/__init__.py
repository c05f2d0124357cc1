"""Padding, masks and windows. `dl4j_dataset.sequences` offers them to users, and recipes build on them."""
