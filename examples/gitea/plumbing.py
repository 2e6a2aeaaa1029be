from forge.account import PASSWORD, USER
from forge.gitea import authorization
from pydantic import BaseModel

from trivet import Fact


class Keys(BaseModel):
    owner: str
    label: str


def discover(gate):
    owner = Fact("the member has an organisation", lambda api: api.read_all("/api/v1/user/orgs")[0])
    label = Fact(
        "it has a label", lambda api: api.read(f"/api/v1/orgs/{owner.check(api)['name']}/labels")[0]
    )
    found = gate.wait([owner, label], role="member")
    return Keys(owner=found[owner]["name"], label=found[label]["name"])


def sign_in(page, api):
    page.goto("/user/login")
    page.get_by_label("Username or Email Address").fill(USER)
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_role("button", name="Sign In", exact=True).click()
    page.wait_for_url("/")
    return authorization(api)
