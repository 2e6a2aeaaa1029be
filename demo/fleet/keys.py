"""Keys name entities. Clients take them from answers and never take them apart."""

from hashlib import sha256
from urllib.parse import quote


def digest(content: str) -> str:
    return sha256(content.encode()).hexdigest()


def make_key(kind: str, domain: str, name: str, content: str) -> str:
    parts = (kind, domain, name, digest(content)[:12])
    return "@".join(quote(part, safe="") for part in parts)
