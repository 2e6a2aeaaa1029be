site_name: Trivet
site_description: Browser acceptance testing for Python teams, built so that a suite cannot pass by accident.
site_url: http://127.0.0.1:8000/

theme:
  name: material
  font: false
  features: [navigation.instant, navigation.sections, content.code.copy]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: {icon: material/weather-night, name: Switch to dark}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: {icon: material/weather-sunny, name: Switch to light}

extra_css: [manual.css]

plugins:
  - search
  - trivet-mermaid

hooks:
  - docs/hooks/finding_codes.py
  - docs/hooks/reference.py
  - docs/hooks/story_catalog.py

exclude_docs: |
  hooks/

markdown_extensions:
  - admonition
  - tables
  - toc: {permalink: true}
  - pymdownx.highlight
  - pymdownx.snippets:
      base_path: !relative $config_dir
      check_paths: true
      dedent_subsections: true
  - pymdownx.superfences:
      custom_fences:
        - name: mermaid
          class: mermaid
          format: !!python/name:pymdownx.superfences.fence_code_format

nav:
  - Home: index.md
  - Getting started: getting-started.md
  - Add Trivet to an existing suite: existing-suite.md
  - Known findings: known-findings.md
  - Splitting a run: shards.md
  - Fixed suite:
      - Guide: fixed-suite.md
      - Recording a back end: replay.md
      - Checks: checks.md
      - Screenshots: screenshots.md
      - Forms: forms.md
  - Live suite:
      - Guide: live-suite.md
      - The readiness gate: live-gate.md
      - Signing in: live-login.md
      - Services and set-up: live-services.md
      - Surfaces and drivers: live-surfaces.md
      - Docker Compose: live-compose.md
      - Kubernetes with kind: live-kind.md
      - Leases: live-leases.md
      - Code hosts and CI: live-forges.md
      - Recipes: recipes.md
  - Docs suite:
      - Guide: docs-suite.md
      - Links and anchors: links.md
      - Checking only what changed: cache.md
      - Math and charts: math-and-charts.md
      - Other generators: other-generators.md
  - Stories:
      - Guide: stories.md
      - Steps: story-steps.md
      - Evidence: evidence.md
      - Claims: claims.md
  - When a run fails:
      - The HTML report: reports.md
      - Debugging: debugging.md
  - Reference:
      - Glossary: glossary.md
      - Guarantees: guarantees.md
      - Versions, systems and names: compatibility.md
      - Proxies and certificates: connections.md
      - Scripts from a CDN: stand-ins.md
      - Settings: reference/keys.md
      - Environment variables: environment.md
      - Commands: reference/commands.md
      - Fixtures, markers and flags: reference/pytest.md
      - Python API: reference/api.md
      - Finding codes: finding-codes.md
  - About:
      - Benchmarks: benchmarks.md
      - Comparison: comparison.md
      - Contributing: contributing.md
      - A map of the code: code-map.md
      - Fleet, the demo: fleet.md
      - Fleet's stories: story-catalog.md
