- id: trivet-mermaid
  name: trivet mermaid
  description: Run Mermaid's parser over the diagrams in Markdown files.
  entry: trivet mermaid
  language: python
  files: (?i)\.(md|markdown|mdx|mmd|mermaid)$
  require_serial: true
