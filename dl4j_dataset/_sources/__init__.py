"""Every reader. A source gives typed columns as Arrow batches, and `catalog` has the one table of formats."""
