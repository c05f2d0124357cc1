"""The one job behind `convert`, `split` and `merge`, and the other ways into the engine from Python."""
