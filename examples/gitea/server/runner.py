"""A pretend runner, since a real one needs a container engine. It runs no command.

It takes jobs from Gitea by the real protocol, and acts out `echo`, `exit 1` and upload-artifact.
"""

import base64
import io
import zipfile
from datetime import UTC, datetime

import httpx
import yaml

SERVICE = "/api/actions/runner.v1.RunnerService"
ARTIFACTS = "/twirp/github.actions.results.api.v1.ArtifactService"


class Runner:
    def __init__(self, http: httpx.Client, token: str):
        self.http, self.headers = http, {}
        runner = self.call("Register", name="pretend", token=token, labels=["example"])["runner"]
        self.headers = {"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]}

    def call(self, method, **body):
        response = self.http.post(f"{SERVICE}/{method}", json=body, headers=self.headers)
        return response.raise_for_status().json()

    def run_next_job(self) -> bool:
        if not (task := self.call("FetchTask").get("task")):
            return False
        [job] = yaml.safe_load(base64.b64decode(task["workflowPayload"]))["jobs"].values()
        now, rows, steps = datetime.now(UTC).isoformat(), [], []
        for index, step in enumerate(job["steps"]):
            command, first_row = step.get("run", ""), len(rows)
            if command.startswith("echo "):
                rows.append({"time": now, "content": command.removeprefix("echo ")})
            elif "uses" in step:
                self.upload(task["context"], **step["with"])
            result = "RESULT_FAILURE" if command == "exit 1" else "RESULT_SUCCESS"
            state = {"result": result, "startedAt": now, "stoppedAt": now}
            lines = {"logIndex": first_row, "logLength": len(rows) - first_row}
            steps.append({"id": index, **state, **lines})
            if result == "RESULT_FAILURE":
                break
        self.call("UpdateLog", taskId=task["id"], rows=rows, noMore=True)
        self.call("UpdateTask", state={"id": task["id"], **state, "steps": steps})
        return True

    def upload(self, context, name, path):
        as_job = {"Authorization": f"Bearer {context['token']}"}
        file = self.http.get(f"/api/v1/repos/{context['repository']}/raw/{path}", headers=as_job)
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            archive.writestr(path, file.raise_for_status().content)
        artifact = {"workflowRunBackendId": context["run_id"], "name": name}
        made = self.http.post(f"{ARTIFACTS}/CreateArtifact", json=artifact, headers=as_job).json()
        self.http.put(f"{made['signedUploadUrl']}&comp=block", content=content.getvalue())
        artifact["size"] = len(content.getvalue())
        self.http.post(f"{ARTIFACTS}/FinalizeArtifact", json=artifact, headers=as_job)
