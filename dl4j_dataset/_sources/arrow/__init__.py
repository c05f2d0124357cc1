"""Tables whose columns have Arrow's types: Parquet, Arrow IPC, and data in memory."""
