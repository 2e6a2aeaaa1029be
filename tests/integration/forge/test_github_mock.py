"""Every exchange between the driver and the GitHub mock agrees with GitHub's own description."""

import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from support.forge.github import GitHubMock

pytestmark = pytest.mark.slow
PACKAGE = "@octokit/openapi@24.0.0"
TYPES = {
    "object": dict,
    "array": list,
    "string": str,
    "integer": int,
    "number": int | float,
    "boolean": bool,
}


@pytest.fixture(scope="module")
def description(tmp_path_factory):
    folder = tmp_path_factory.mktemp("openapi")
    subprocess.run(["npm", "pack", "--silent", PACKAGE], cwd=folder, check=True)
    with tarfile.open(next(folder.glob("*.tgz"))) as package:
        return Description(json.load(package.extractfile("package/generated/api.github.com.json")))


class Description:
    def __init__(self, document):
        self.document = document

    def resolve(self, node):
        if "$ref" not in node:
            return node
        _, _, kind, name = node["$ref"].split("/")
        return self.resolve(self.document["components"][kind][name])

    def differences(self, method, template, query, sent, status, received):
        operation = self.document["paths"].get(template, {}).get(method.lower())
        if operation is None:
            yield "no such operation"
            return
        known = [self.resolve(each)["name"] for each in operation.get("parameters", ())]
        yield from (f"no parameter {name}" for name in query if name not in known)
        if sent is not None:
            yield from self._in_body(operation["requestBody"], sent, is_whole=True)
        if (response := operation["responses"].get(str(status))) is None:
            # The description leaves the 404 of a missing repository out of some operations.
            yield from [] if status == 404 else [f"no status {status}"]
        elif received is not None:
            # The mock sends only the fields that the driver reads.
            yield from self._in_body(self.resolve(response), received, is_whole=False)

    def _in_body(self, message, value, is_whole):
        return self._in_value(message["content"]["application/json"]["schema"], value, is_whole)

    def _in_value(self, schema, value, is_whole, at="body"):
        schema = self.resolve(schema)
        if value is None:
            return [] if schema.get("nullable") else [f"{at} cannot be null"]
        if choices := schema.get("oneOf") or schema.get("anyOf") or schema.get("allOf"):
            return min((self._in_value(each, value, is_whole, at) for each in choices), key=len)
        if not isinstance(value, TYPES[schema["type"]]) or value not in schema.get("enum", [value]):
            return [f"{at} cannot be {value!r}"]
        found = []
        if isinstance(value, list):
            for item in value:
                found += self._in_value(schema["items"], item, is_whole, f"{at}[]")
        elif isinstance(value, dict):
            required = schema.get("required", ()) if is_whole else ()
            found += [f"{at} lacks {name}" for name in required if name not in value]
            for name, item in value.items():
                if field := schema["properties"].get(name):
                    found += self._in_value(field, item, is_whole, f"{at}.{name}")
                else:
                    found.append(f"{at} has no field {name}")
        return found


def test_the_contracts_exchanges_are_all_described(description, tmp_path):
    env = {"FORGE_CONTRACT": "github", "FORGE_EXCHANGES": str(file := tmp_path / "exchanges.json")}
    contract = Path(__file__).with_name("test_contract.py")
    subprocess.run([sys.executable, "-m", "pytest", contract], env=os.environ | env, check=True)
    exchanges = json.loads(file.read_text())

    found = {(*each[:2], text) for each in exchanges for text in description.differences(*each)}

    assert found == set()
    routes = {each.route for each in vars(GitHubMock).values() if hasattr(each, "route")}
    assert {tuple(each[:2]) for each in exchanges} == routes


def test_a_made_up_exchange_is_noticed(description):
    issues = "/repos/{owner}/{repo}/issues"
    made_up = ["POST", issues, ["limit"], {"body": None}, 201, {"iid": 1, "number": "1"}]

    assert list(description.differences(*made_up)) == [
        "no parameter limit",
        "body lacks title",
        "body.body cannot be null",
        "body has no field iid",
        "body.number cannot be '1'",
    ]
    assert list(description.differences("PUT", issues, [], None, 200, None)) == [
        "no such operation"
    ]
