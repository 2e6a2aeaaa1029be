"""A small project that has never heard of Trivet."""

PAGE = """\
<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Tea shop</title>
<main><h1>Tea shop</h1><p>Loose leaves.</p><button>Order</button></main>
</html>
"""
MATERIAL = """\
site_name: Tea shop
theme: material
markdown_extensions:
  - pymdownx.superfences:
      custom_fences:
        - name: mermaid
          class: mermaid
          format: !!python/name:pymdownx.superfences.fence_code_format
"""
DIAGRAM = "# Brewing\n\n```mermaid\nflowchart LR\n  Kettle --> Teapot\n```\n"
SHOP = {
    "dist/index.html": PAGE,
    "mkdocs.yml": MATERIAL,
    "docs/index.md": "# Tea shop\n\nSee [brewing](brewing.md).\n",
    "docs/brewing.md": DIAGRAM,
}
