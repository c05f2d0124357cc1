"""The one engine that turns columns into examples, by a recipe. docs/contributing.md follows a row through it."""
