site_name: Trivet
site_description: Browser acceptance testing for Python teams, built so that a suite cannot pass by accident.
site_url: http://127.0.0.1:8000/

theme:
  name: material
  custom_dir: docs/theme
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
  - search:
      separator: '[\s\-.,:!?=()\[\]{}"/@]+'
  - trivet-mermaid

hooks:
  - docs/hooks/finding_codes.py
  - docs/hooks/reference.py
  - docs/hooks/search.py
  - docs/hooks/small_screens.py
  - docs/hooks/story_catalog.py

exclude_docs: |
  hooks/
  theme/

markdown_extensions:
  - admonition
  - tables
  - toc: {permalink: true, toc_depth: 2}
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
  - Tutorials:
      - tutorials/fixed.md
      - tutorials/live.md
      - tutorials/docs.md
  - How-to guides:
      - Any suite:
          - how-to/set-up.md
          - how-to/existing-suite.md
          - how-to/known-findings.md
          - how-to/debugging.md
          - how-to/forms.md
          - how-to/stand-ins.md
          - how-to/connections.md
          - how-to/shards.md
          - how-to/claims.md
      - Fixed suites:
          - how-to/viewports.md
          - how-to/screenshots.md
          - how-to/replay.md
      - Live suites:
          - how-to/gate.md
          - how-to/login.md
          - how-to/services.md
          - how-to/django.md
          - how-to/leases.md
          - how-to/surfaces.md
          - how-to/compose.md
          - how-to/kind.md
          - how-to/forges.md
      - Docs suites:
          - how-to/docs-suite.md
          - how-to/diagrams.md
          - how-to/other-generators.md
          - how-to/cache.md
      - Stories:
          - how-to/stories.md
          - how-to/steps.md
          - how-to/evidence.md
  - Reference:
      - reference/guarantees.md
      - reference/checks.md
      - reference/tab-reuse.md
      - reference/docs-scan.md
      - reference/links.md
      - reference/math-and-charts.md
      - reference/reports.md
      - reference/keys.md
      - reference/commands.md
      - reference/pytest.md
      - reference/api.md
      - reference/finding-codes.md
      - reference/environment.md
      - reference/compatibility.md
      - reference/glossary.md
  - The project:
      - project/benchmarks.md
      - project/comparison.md
      - project/contributing.md
      - project/code-map.md
      - project/fleet.md
      - project/story-catalog.md
