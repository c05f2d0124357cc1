"""Writes examples in each format that `convert` offers. The catalog in `_sources` names the module of each."""
