from pydantic import BaseModel

from forge import account, gitea
from trivet import Fact


class Keys(BaseModel):
    owner: str
    label: str


def discover(gate):
    owner = Fact("the member has an organisation", gitea.first_organisation)
    label = Fact("it has a label", gitea.first_label)
    found = gate.wait([owner, label], role="member")
    return Keys(owner=found[owner], label=found[label])


def sign_in(page, api):
    page.goto("/user/login")
    page.get_by_label("Username or Email Address").fill(account.USER)
    page.get_by_label("Password", exact=True).fill(account.PASSWORD)
    page.get_by_role("button", name="Sign In", exact=True).click()
    page.wait_for_url("/")
    return gitea.authorization(api)
