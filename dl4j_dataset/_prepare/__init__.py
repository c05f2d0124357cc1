"""The one engine that turns columns into examples, by a recipe.

    reading     a table's columns, read once into the spool and not yet encoded
    splitting   which examples are in which part
    fitting     the recipe learns from the training part
    encoding    each input and output becomes a matrix
    assembly    rows, sequences or windows become a DataSet or MultiDataSet

It knows nothing of file formats or flags.
"""
