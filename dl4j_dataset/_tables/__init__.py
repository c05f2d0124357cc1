"""Files and data frames as typed columns, in streams of Arrow record batches.

Each format is one module, with `open_table(file)` and, if it can be written, `write_table(batches, stream, format)`.
Nothing here knows of features, labels or DataSets.
"""
