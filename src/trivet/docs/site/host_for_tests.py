"""Serves a docs suite's built site to the tests that the user wrote."""

from trivet.config.docs import DocsSuite
from trivet.docs.site.build import Build
from trivet.docs.site.pages import list_pages, published_at
from trivet.docs.site.server import move_sitemap, static_site
from trivet.errors import CheckFailed, SetupError
from trivet.hosting import LOOPBACK
from trivet.hosting.deployment import Deployment, host_folder
from trivet.run.run import Run


def host_site(suite: DocsSuite, build: Build, run: Run) -> tuple[Deployment, str]:
    """Start the server, and return it with the URL at which the site is published."""
    if not build.is_built:
        raise SetupError(str(CheckFailed(build.failures)))
    published = published_at(build, list_pages(build))
    site = static_site(build.folder, published, run.file(f"{suite.name}-overlay"))
    move_sitemap(site, f"http://{LOOPBACK}:{build.port}")
    return host_folder(run, f"{suite.name}'s server", site, build.port), published
