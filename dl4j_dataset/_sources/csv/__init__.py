"""CSV, TSV, and the workbooks that are read as CSV."""
