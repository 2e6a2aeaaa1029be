"""A project with one fixed suite, known findings and a declared secret."""

from support.project import Project

PASSWORD = "k9Zr4pQx7Tb2"
SUITE = """
    [tool.trivet.suites.app]
    kind = "fixed"
    tests = "e2e"
    serve = "."
    known = "known.yml"
    secrets = ["PASSWORD"]
"""
GOODBYE = "<body onpagehide=\"navigator.sendBeacon('http://127.0.0.1:9/bye')\">"


def project_in(folder, files):
    project = Project(folder).write({"pyproject.toml": SUITE, **files})
    project.env["PASSWORD"] = PASSWORD
    return project
