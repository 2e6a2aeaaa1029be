"""A mock of GitLab's REST API, written from `doc/api/` and `lib/api/` in GitLab's repository."""

from urllib.parse import urlencode

import yaml

from support.forge.mock import OWNER, PAGE_SIZE, Job, Mock, Repo, Run, moment, route

PROJECT = "/projects/{id}"
ISSUE = PROJECT + "/issues/{issue_iid}"
FILE = PROJECT + "/repository/files/{file_path}"
GROUP_ID = 7
CHILD = "parent_pipeline"
"""The source of a child pipeline, which is listed only to a request for that source."""


class GitLabMock(Mock):
    PREFIX = "/api/v4"

    def page(self, request, items, *, is_counted=True):
        number, last = int(request.query.get("page", 1)), max(1, -(-len(items) // PAGE_SIZE))
        shown = items[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
        # Without a count, GitLab takes a full page to mean that there is another.
        has_next = number < last if is_counted else len(shown) == PAGE_SIZE
        pages = {"prev": number - 1, "next": has_next and number + 1, "first": 1}
        links = [
            f'<{self.origin}{request.path}?{urlencode(request.query | {"page": to})}>; rel="{rel}"'
            for rel, to in (pages | {"last": is_counted and last}).items()
            if to
        ]
        total = {"X-Total": len(items)} if is_counted else {}
        return 200, shown, {"Link": ", ".join(links), **total}

    @route("GET", "/namespaces/{id}")
    def namespace(self, request, path):
        return 200, {"id": {OWNER: GROUP_ID}[path]}

    @route("POST", "/projects")
    def create(self, request):
        assert request.body["namespace_id"] == GROUP_ID
        if self.named(request.body["path"]):
            return 400, {"message": {"path": ["has already been taken"]}}
        repo = Repo(next(self.ids), request.body["path"], request.body["description"])
        self.repos[repo.id] = repo
        return 201, self._project(repo)

    @route("GET", PROJECT)
    def find(self, request, project):
        if project.isdecimal():
            return 200, self._project(self._get(project))
        if repo := self.named(name := project.removeprefix(f"{OWNER}/")):
            return 200, self._project(repo)
        moved = next(repo for repo in self.repos.values() if repo.former_name == name)
        return 301, b"Moved permanently", {"Location": f"{self.url}/projects/{moved.id}"}

    @route("DELETE", PROJECT)
    def delete(self, request, project):
        repo = self._get(project)
        if request.query.get("permanently_remove") != "true":
            repo.former_name, repo.name = repo.name, f"{repo.name}-deletion_scheduled-{repo.id}"
        elif not repo.former_name:
            return 400, {"message": "The project is not marked for deletion."}
        elif request.query["full_path"] == f"{OWNER}/{repo.name}":
            del self.repos[repo.id]
        else:
            return 400, {"message": "The full_path is wrong."}
        return 202, {"message": "202 Accepted"}

    @route("POST", PROJECT + "/issues")
    def open_issue(self, request, project):
        repo = self._get(project)
        iid, page = len(repo.issues) + 1, self._project(repo)["web_url"]
        issue = {"id": next(self.ids), "iid": iid, "web_url": f"{page}/-/work_items/{iid}"}
        issue |= {
            "title": request.body["title"],
            "description": request.body["description"] or None,
        }
        repo.issues.append({**issue, "state": "opened", "labels": [], "notes": []})
        return 201, _issue(repo.issues[-1])

    @route("GET", PROJECT + "/issues")
    def issues(self, request, project):
        return self.page(request, [_issue(each) for each in reversed(self._get(project).issues)])

    @route("PUT", ISSUE)
    def edit_issue(self, request, project, iid):
        issue, change = self._get(project).issue(iid), request.body
        if change.get("state_event") == "close":
            issue["state"] = "closed"
        labels = {*issue["labels"], *change.get("add_labels", "").split(",")}
        issue["labels"] = sorted(labels - {"", *change.get("remove_labels", "").split(",")})
        issue["notes"].append({"id": next(self.ids), "body": "changed the issue", "system": True})
        return 200, _issue(issue)

    @route("POST", ISSUE + "/notes")
    def comment(self, request, project, iid):
        note = {"id": next(self.ids), "body": request.body["body"], "system": False}
        self._get(project).issue(iid)["notes"].append(note)
        return 201, note

    @route("GET", ISSUE + "/notes")
    def notes(self, request, project, iid):
        notes = self._get(project).issue(iid)["notes"]
        in_order = notes if request.query.get("sort") == "asc" else notes[::-1]
        status, shown, headers = self.page(request, in_order)
        # Notes that the user may not see are left out after paging, and still counted.
        return status, [note for note in shown if not note.get("is_hidden")], headers

    @route("HEAD", FILE)
    def file(self, request, project, path):
        assert request.query["ref"] == "main"
        return 200 if path in self._get(project).files else 404, None

    @route("GET", FILE + "/raw")
    def raw(self, request, project, path):
        return 200, self._get(project).files[path].encode()

    @route("POST", PROJECT + "/repository/commits")
    def commit(self, request, project):
        repo, [change] = self._get(project), request.body["actions"]
        assert request.body["branch"] == "main"
        if change["action"] != ("update" if change["file_path"] in repo.files else "create"):
            return 400, {"message": "The action does not fit the file."}
        commit = repo.commit(change["file_path"], change["content"], request.body["commit_message"])
        if pipeline := yaml.safe_load(repo.files.get(".gitlab-ci.yml", "")):
            name = pipeline.pop("workflow")["name"]
            triggers = [pipeline.pop(job) for job in list(pipeline) if "trigger" in pipeline[job]]
            jobs = [self._job(repo, *each) for each in pipeline.items()]
            has_runner = all(job["tags"] != ["nobody"] for job in pipeline.values())
            repo.runs.append(Run(next(self.ids), name, commit["sha"], "push", jobs, has_runner))
            repo.runs += [Run(next(self.ids), "", commit["sha"], CHILD, [], True) for _ in triggers]
        return 201, self._commit(repo, commit)

    @route("GET", PROJECT + "/repository/commits")
    def commits(self, request, project):
        repo = self._get(project)
        commits = [self._commit(repo, each) for each in repo.commits]
        return self.page(request, commits, is_counted=False)

    @route("GET", PROJECT + "/repository/commits/{sha}")
    def one_commit(self, request, project, sha):
        repo = self._get(project)
        return 200, self._commit(repo, next(each for each in repo.commits if each["sha"] == sha))

    @route("GET", PROJECT + "/pipelines")
    def pipelines(self, request, project):
        repo, source = self._get(project), request.query.get("source")
        pipelines = [
            {
                "id": run.id,
                "web_url": f"{self._project(repo)['web_url']}/-/pipelines/{run.id}",
                "name": run.workflow or None,
                "sha": run.sha,
                "source": run.event,
                "created_at": run.created_at,
                "status": _status(run, run),
            }
            for run in repo.listed_runs(request.query.get("sha"), source)
            if run.event != CHILD or source == CHILD
            if request.query.get("ref") in (None, run.ref)
        ]
        return self.page(request, pipelines)

    @route("GET", PROJECT + "/repository/commits/{sha}/merge_requests")
    def merge_requests_with(self, request, project, sha):
        every = self._get(project).merge_requests.items()
        found = [{"id": 900 + iid, "iid": iid} for iid, heads in every if sha in heads.values()]
        return self.page(request, found)

    @route("GET", PROJECT + "/merge_requests/{merge_request_iid}/versions")
    def versions(self, request, project, iid):
        heads = reversed(self._get(project).merge_requests[int(iid)].items())
        found = [{"id": n, "head_commit_sha": sha, "created_at": moment(n)} for n, sha in heads]
        return self.page(request, found)

    @route("GET", PROJECT + "/pipelines/{pipeline_id}/jobs")
    def jobs(self, request, project, pipeline_id):
        run = self._get(project).run(pipeline_id)
        started = "2026-04-01T12:00:00.000Z" if run.stage else None
        jobs = [
            {"id": job.id, "name": job.name, "status": _status(run, job), "started_at": started}
            | ({"artifacts_file": {"filename": "artifacts.zip"}} if job.files else {})
            for job in reversed(run.jobs)
        ]
        return self.page(request, jobs)

    @route("GET", PROJECT + "/jobs/{job_id}/trace")
    def trace(self, request, project, job_id):
        return 200, self._get(project).job(job_id).log.encode()

    @route("GET", PROJECT + "/jobs/{job_id}/artifacts")
    def artifact(self, request, project, job_id):
        return self.redirect_to(self._get(project).job(job_id).archive)

    def _get(self, project):
        return self.repos[int(project)]

    def _project(self, repo):
        return {
            "id": repo.id,
            "path": repo.name,
            "path_with_namespace": f"{OWNER}/{repo.name}",
            "description": repo.description or None,
            "web_url": f"{self.origin}/{OWNER}/{repo.name}",
            "default_branch": "main",
            "marked_for_deletion_on": "2026-04-01" if repo.former_name else None,
        }

    def _commit(self, repo, commit):
        page = f"{self._project(repo)['web_url']}/-/commit/{commit['sha']}"
        return {"id": commit["sha"], "message": commit["message"], "web_url": page}

    def _job(self, repo, name, written):
        files = {path: repo.files[path] for path in written.get("artifacts", {}).get("paths", ())}
        return Job(next(self.ids), name, written["script"], files=files)


def _issue(issue):
    return {key: value for key, value in issue.items() if key != "notes"}


def _status(run, part):
    return ["pending", "running", "failed" if part.has_failed else "success"][run.stage]
