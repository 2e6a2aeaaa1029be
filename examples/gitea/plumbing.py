from pydantic import BaseModel

from server import account
from trivet import Fact


class Keys(BaseModel):
    label: str


def discover(gate):
    label = Fact("there is a label", lambda api: api.read("/api/v1/orgs/journeys/labels")[0])
    return Keys(label=gate.wait([label], role="member")[label]["name"])


def sign_in(page, api):
    page.goto("/user/login")
    page.get_by_label("Username or Email Address").fill(account.USER)
    page.get_by_label("Password", exact=True).fill(account.PASSWORD)
    page.get_by_role("button", name="Sign In", exact=True).click()
    page.wait_for_url("/")
    return account.authorization(api)
