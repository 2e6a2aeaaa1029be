"""Everything that reached Fleet over HTTP, in SQLite."""

import sqlite3
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import BaseModel

from fleet.inputs import Acknowledgement, NewAlert, NewSource, SignedAttestation, Workload

Row = TypeVar("Row", bound=BaseModel)


class StoredAlert(NewAlert):
    acknowledgement: Acknowledgement | None = None


class Report(BaseModel):
    workloads: list[Workload]


class Table(Generic[Row]):
    """Documents of one type, each under a unique name and an id that is never used again."""

    def __init__(self, database: sqlite3.Connection, name: str, row: type[Row]) -> None:
        self._execute, self._name, self._row = database.execute, name, row
        self._execute(
            f"CREATE TABLE IF NOT EXISTS {name} "
            "(id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, document TEXT)"
        )

    def add(self, name: str, row: Row) -> bool:
        """Store the row and say so, unless the name is taken."""
        statement = f"INSERT OR IGNORE INTO {self._name} (name, document) VALUES (?, ?)"
        return self._execute(statement, (name, row.model_dump_json())).rowcount == 1

    def put(self, name: str, row: Row) -> None:
        statement = f"UPDATE {self._name} SET document = ? WHERE name = ?"
        if not self._execute(statement, (row.model_dump_json(), name)).rowcount:
            self.add(name, row)

    def remove(self, name: str) -> bool:
        return self._execute(f"DELETE FROM {self._name} WHERE name = ?", (name,)).rowcount == 1

    def by_id(self) -> dict[int, Row]:
        rows = self._execute(f"SELECT id, document FROM {self._name} ORDER BY id")
        return {number: self._row.model_validate_json(document) for number, document in rows}


class Store:
    def __init__(self, file: Path) -> None:
        # Only the event loop uses the connection, but another thread may have opened it.
        database = sqlite3.connect(file, isolation_level=None, check_same_thread=False)
        self.close = database.close
        self.sources = Table(database, "sources", NewSource)
        self.alerts = Table(database, "alerts", StoredAlert)
        self.attestations = Table(database, "attestations", SignedAttestation)
        self.reports = Table(database, "reports", Report)
