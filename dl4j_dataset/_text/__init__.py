"""Texts as tokens, and the files that give tokens their ids or vectors."""
