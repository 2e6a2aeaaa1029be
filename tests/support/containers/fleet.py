"""Runs this repository's own live suite with a test's stand-ins."""

from pathlib import Path

ROOT = Path(__file__).parents[3]


def run_fleets_journeys(project, surface, image):
    project.env["FLEET_IMAGE"] = image
    project.root = ROOT
    return project.pytest("browser_live", "--surface", surface)
