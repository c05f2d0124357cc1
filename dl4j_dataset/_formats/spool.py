"""The spool, which lives in `_store`."""

from dl4j_dataset._store.spool import Runs, Spool, Ticket, joined, payload

__all__ = ["Runs", "Spool", "Ticket", "joined", "payload"]
