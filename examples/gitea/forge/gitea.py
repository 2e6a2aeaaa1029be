"""The driver: everything that knows Gitea's API."""

import base64
import secrets
from urllib.parse import quote

from forge.account import PASSWORD, USER
from forge.scm import Commit, Issue, Repository
from trivet import Api, Pool, Slot


def authorization(api: Api) -> dict[str, str]:
    """A header with a new token. A password would be hashed again on every request."""
    scopes = ["write:issue", "write:organization", "write:repository", "read:user"]
    token = {"name": f"journeys-{secrets.token_hex(4)}", "scopes": scopes}
    answer = api.post(f"/api/v1/users/{USER}/tokens", json=token, auth=(USER, PASSWORD))
    return {"Authorization": f"token {answer.raise_for_status().json()['sha1']}"}


def first_organisation(api: Api) -> str:
    return api.read_all("/api/v1/user/orgs")[0]["name"]


def first_label(api: Api) -> str:
    return api.read_all(f"/api/v1/orgs/{first_organisation(api)}/labels")[0]["name"]


class Repositories(Pool[Repository]):
    """Creating a repository is atomic, and one that is created again has a new id."""

    def __init__(self, api: Api, keys):
        self.api, self.owner = api, keys.owner

    def create(self, name, stamp):
        repository = {"name": name, "description": stamp}
        answer = self.api.post(f"/api/v1/orgs/{self.owner}/repos", json=repository)
        # Gitea deletes a repository's row before its files, and in between answers a bare 500.
        return None if answer.status_code in (409, 500) else self._slot(answer)

    def find(self, name):
        answer = self.api.get(f"/api/v1/repos/{self.owner}/{name}")
        # A repository that was renamed leaves a redirect under its old name.
        return None if answer.status_code == 404 or answer.is_redirect else self._slot(answer)

    def delete(self, slot):
        self.api.delete(f"/api/v1/repos/{self.owner}/{slot.name}").raise_for_status()

    def diagnose(self, slot):
        return "\n".join(map(str, slot.value.issues())) or "No issues."

    def _slot(self, answer):
        found = answer.raise_for_status().json()
        repository = GiteaRepository(self.api, found["full_name"], found["html_url"])
        return Slot(found["name"], found["id"], found["description"], repository)


class GiteaRepository:
    def __init__(self, api: Api, full_name: str, url: str):
        self.url = url
        self._api = api
        self._path = f"/api/v1/repos/{full_name}"

    def open_issue(self, title, body=""):
        return _issue(self._post("issues", title=title, body=body))

    def issues(self):
        return [_issue(found) for found in self._api.read_all(f"{self._path}/issues?state=all")]

    def comments(self, issue):
        comments = self._api.read(f"{self._path}/issues/{issue.number}/comments")
        return [comment["body"] for comment in comments]

    def add_file(self, path, text, message):
        content = base64.b64encode(text.encode()).decode()
        made = self._post(f"contents/{quote(path)}", content=content, message=message)
        return Commit(message, made["content"]["html_url"])

    def read_file(self, path):
        return self._api.get(f"{self._path}/raw/{quote(path)}").raise_for_status().text

    def commit_messages(self):
        commits = self._api.read_all(f"{self._path}/commits?stat=false&files=false")
        return [commit["commit"]["message"].strip() for commit in commits]

    def _post(self, path, **body):
        return self._api.post(f"{self._path}/{path}", json=body).raise_for_status().json()


def _issue(found) -> Issue:
    labels = [label["name"] for label in found["labels"]]
    return Issue(found["number"], found["html_url"], found["title"], found["body"], labels)
