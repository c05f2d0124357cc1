"""Folders of images, texts, sequences or the parts of a table."""
