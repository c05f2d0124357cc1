"""`check`: what would go wrong in DL4J, found before the JVM runs.

`table` has a row for each finding. The rules that find them are small generators of `Fault`s, grouped by what they
look at: `folders`, `storage`, `shapes`, `values`, `steps`, `history`, `classes`, `scaling`, `recipes`, `drift`,
`csv_sequences` and `model`.
"""

from dl4j_dataset._check.findings import Finding
from dl4j_dataset._check.run import check

__all__ = ["Finding", "check"]
