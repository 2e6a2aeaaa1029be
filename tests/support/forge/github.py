"""A mock of GitHub's REST API. A slow test checks it against GitHub's OpenAPI description."""

import base64
import hashlib

import yaml

from support.forge.mock import OWNER, Job, Mock, Repo, Run, route

REPO = "/repos/{owner}/{repo}"
ISSUE = REPO + "/issues/{issue_number}"
STATUSES = ["queued", "in_progress", "completed"]


class GitHubMock(Mock):
    PREFIX = ""

    @route("POST", "/orgs/{org}/repos")
    def create(self, request, org):
        if self.named(request.body["name"]):
            error = {"code": "custom", "field": "name"}
            error["message"] = "name already exists on this account"
            return 422, {"message": "Repository creation failed.", "errors": [error]}
        repo = Repo(next(self.ids), request.body["name"], request.body["description"])
        self.repos[repo.id] = repo
        return 201, self._repo(repo)

    @route("GET", REPO)
    def find(self, request, owner, name):
        return 200, self._repo(self._get(owner, name))

    @route("DELETE", REPO)
    def delete(self, request, owner, name):
        del self.repos[self._get(owner, name).id]
        return 204, None

    @route("POST", REPO + "/issues")
    def open_issue(self, request, owner, name):
        repo = self._get(owner, name)
        number, page = len(repo.issues) + 1, self._repo(repo)["html_url"]
        issue = {"id": next(self.ids), "number": number, "html_url": f"{page}/issues/{number}"}
        issue |= {"title": request.body["title"], "body": request.body["body"] or None}
        repo.issues.append({**issue, "state": "open", "labels": [], "comments": []})
        self._trigger(repo, "issues")
        return 201, _issue(repo.issues[-1])

    @route("GET", REPO + "/issues")
    def issues(self, request, owner, name):
        state, repo = request.query.get("state", "open"), self._get(owner, name)
        issues = [_issue(each) for each in repo.issues if state in ("all", each["state"])]
        # GitHub lists pull requests among the issues.
        pull = {"id": 1, "number": 999, "pull_request": {"html_url": f"{self.origin}/pull/999"}}
        return self.page(request, [pull, *reversed(issues)])

    @route("GET", ISSUE)
    def issue(self, request, owner, name, number):
        return 200, _issue(self._get(owner, name).issue(number))

    @route("PATCH", ISSUE)
    def edit_issue(self, request, owner, name, number):
        issue = self._get(owner, name).issue(number)
        issue["state"] = request.body["state"]
        return 200, _issue(issue)

    @route("POST", ISSUE + "/comments")
    def comment(self, request, owner, name, number):
        comment = {"id": next(self.ids), "body": request.body["body"]}
        self._get(owner, name).issue(number)["comments"].append(comment)
        return 201, comment

    @route("GET", ISSUE + "/comments")
    def comments(self, request, owner, name, number):
        return self.page(request, self._get(owner, name).issue(number)["comments"])

    @route("POST", ISSUE + "/labels")
    def label(self, request, owner, name, number):
        issue = (repo := self._get(owner, name)).issue(number)
        issue["labels"] = list(dict.fromkeys(issue["labels"] + request.body["labels"]))
        self._trigger(repo, "issues")
        return 200, _issue(issue)["labels"]

    @route("DELETE", ISSUE + "/labels/{name}")
    def unlabel(self, request, owner, name, number, label):
        issue = self._get(owner, name).issue(number)
        issue["labels"].remove(next(each for each in issue["labels"] if each == label))
        return 200, _issue(issue)["labels"]

    @route("GET", REPO + "/contents/{path}")
    def contents(self, request, owner, name, path):
        text = self._get(owner, name).files[path]
        if request.headers["accept"] == "application/vnd.github.raw+json":
            return 200, text.encode()
        return 200, {"type": "file", "sha": _blob(text)}

    @route("PUT", REPO + "/contents/{path}")
    def commit(self, request, owner, name, path):
        repo = self._get(owner, name)
        if (exists := path in repo.files) and request.body.get("sha") != _blob(repo.files[path]):
            return 422, {"message": "The sha is missing or out of date."}
        text = base64.b64decode(request.body["content"]).decode()
        commit = repo.commit(path, text, request.body["message"])
        self._trigger(repo, "push")
        return 200 if exists else 201, {"commit": commit | {"html_url": self._page(repo, commit)}}

    @route("GET", REPO + "/commits")
    def commits(self, request, owner, name):
        if not (repo := self._get(owner, name)).commits:
            return 409, {"message": "Git Repository is empty."}
        commits = [
            {"sha": c["sha"], "html_url": self._page(repo, c), "commit": {"message": c["message"]}}
            for c in repo.commits
        ]
        return self.page(request, commits)

    @route("GET", REPO + "/git/commits/{commit_sha}")
    def one_commit(self, request, owner, name, sha):
        return 200, next(each for each in self._get(owner, name).commits if each["sha"] == sha)

    @route("GET", REPO + "/actions/workflows")
    def workflows(self, request, owner, name):
        paths = enumerate(_workflows(self._get(owner, name)), 1)
        return self.page(request, [{"id": n, "path": path} for n, path in paths], "workflows")

    @route("GET", REPO + "/actions/runs")
    def runs(self, request, owner, name):
        repo = self._get(owner, name)
        runs = [
            {
                "id": run.id,
                "html_url": f"{self._repo(repo)['html_url']}/actions/runs/{run.id}",
                "path": f"{run.workflow}@main",
                "head_sha": run.sha,
                "event": run.event,
                "created_at": run.created_at,
                **_state(run, run),
            }
            for run in repo.listed_runs(request.query.get("head_sha"), request.query.get("event"))
            if run.created_at <= request.query.get("created", "<=9999").removeprefix("<=")
        ]
        is_search = request.query.keys() & {"head_sha", "event", "created"}
        return self.page(request, runs, "workflow_runs", limit=1000 if is_search else None)

    @route("GET", REPO + "/actions/runs/{run_id}/jobs")
    def jobs(self, request, owner, name, run_id):
        run = self._get(owner, name).run(run_id)
        steps = [{"name": "Set up job"}] if run.stage else []
        jobs = [{"id": j.id, "name": j.name, "steps": steps, **_state(run, j)} for j in run.jobs]
        return self.page(request, jobs, "jobs")

    @route("GET", REPO + "/actions/jobs/{job_id}/logs")
    def log(self, request, owner, name, job_id):
        return self.redirect_to(self._get(owner, name).job(job_id).log.encode("utf-8-sig"))

    @route("GET", REPO + "/actions/runs/{run_id}/artifacts")
    def artifacts(self, request, owner, name, run_id):
        jobs = self._get(owner, name).run(run_id).jobs
        found = [{"id": j.id, "name": j.artifact, "expired": False} for j in jobs if j.artifact]
        return self.page(request, [{"id": 1, "name": "old", "expired": True}, *found], "artifacts")

    @route("GET", REPO + "/actions/artifacts/{artifact_id}/{archive_format}")
    def artifact(self, request, owner, name, artifact_id, archive_format):
        assert archive_format == "zip"
        job = self._get(owner, name).job(artifact_id)
        if job.is_plain:
            return self.redirect_to(job.files[job.artifact])
        return self.redirect_to(job.archive, "application/zip")

    def _get(self, owner, name):
        return self.repos[owner == OWNER and (repo := self.named(name)) and repo.id]

    def _repo(self, repo):
        found = {"id": repo.id, "name": repo.name, "description": repo.description or None}
        return found | {"html_url": f"{self.origin}/{OWNER}/{repo.name}", "default_branch": "main"}

    def _page(self, repo, commit):
        return f"{self._repo(repo)['html_url']}/commit/{commit['sha']}"

    def _trigger(self, repo, event):
        for path in _workflows(repo):
            workflow = yaml.load(repo.files[path], yaml.BaseLoader)
            if event in workflow["on"]:
                jobs = [self._job(repo, *each) for each in workflow["jobs"].items()]
                has_runner = all(job["runs-on"] != "nobody" for job in workflow["jobs"].values())
                sha = repo.commits[0]["sha"]
                repo.runs.append(Run(next(self.ids), path, sha, event, jobs, has_runner))

    def _job(self, repo, name, written):
        job = Job(next(self.ids), name, [step["run"] for step in written["steps"] if "run" in step])
        for upload in (step["with"] for step in written["steps"] if "uses" in step):
            job.artifact, job.files = upload["name"], {upload["path"]: repo.files[upload["path"]]}
        return job


def _issue(issue):
    labels = [{"name": label} for label in issue["labels"]]
    return issue | {"labels": labels, "comments": len(issue["comments"])}


def _state(run, part):
    conclusion = "failure" if part.has_failed else "success"
    return {"status": STATUSES[run.stage], "conclusion": conclusion if run.stage == 2 else None}


def _workflows(repo):
    return [path for path in repo.files if path.startswith(".github/workflows/")]


def _blob(text):
    return hashlib.sha1(text.encode()).hexdigest()
