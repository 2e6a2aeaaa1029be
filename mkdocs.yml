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

plugins:
  - search
  - trivet-mermaid

hooks:
  - docs/hooks/finding_codes.py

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
