import os

import pytest
from support.containers.engine import running_engine
from support.containers.programs import installed
from support.containers.workloads import Workloads


@pytest.fixture(scope="session")
def programs():
    return installed()


@pytest.fixture
def project(user_project, tmp_path):
    """A project that cannot reach this machine's engine, cluster or logins."""
    env = {name: value for name, value in user_project.env.items() if "DOCKER" not in name}
    user_project.env = env | {
        "DOCKER_HOST": f"unix://{tmp_path}/no.sock",
        "DOCKER_CONFIG": str(tmp_path / "docker"),
        "KUBECONFIG": str(tmp_path / "users-kubeconfig"),
    }
    return user_project


@pytest.fixture
def engine(project, programs, tmp_path):
    workloads = Workloads(tmp_path / "workloads")
    with running_engine(workloads) as engine:
        project.env["DOCKER_HOST"] = engine.host
        project.env["PATH"] = f"{programs}{os.pathsep}{project.env['PATH']}"
        yield engine
        workloads.close()
