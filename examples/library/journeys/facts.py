from pydantic import BaseModel

from trivet import Fact, Gate


class Book(BaseModel):
    key: str
    title: str


class Keys(BaseModel):
    book: Book


def discover(gate: Gate) -> Keys:
    a_book = Fact("a book is listed", lambda api: api.read("/api/books", list[Book])[0])
    found = gate.wait([a_book], timeout=30)
    return Keys(book=found[a_book])
