from pydantic import BaseModel

from trivet import Fact


class Keys(BaseModel):
    teas: list[str]


def discover(gate, services):
    listed = Fact("teas are listed", lambda api: api.read(f"{services['api']}/teas", list[str]))
    return Keys(teas=gate.wait([listed])[listed])
