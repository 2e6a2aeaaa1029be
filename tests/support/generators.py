"""The same small site for four generators, and the commands that build it.

The home page has no diagram or formula. `orders` is sound, and `refunds` has each kind of fault.
"""

import json
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from support.docs import BROKEN, chart, config, fence

UV = str(Path(sys.executable).with_name("uv"))
SOUND_MATH, BROKEN_MATH = r"\frac{net}{100}", r"\frac{net"
_MARKDOWN_LINES = {"dead-link": 5, "dead-anchor": 7, "diagram-syntax": 11, "math-not-rendered": 14}


@dataclass(frozen=True)
class Generator:
    files: dict
    build: list
    output: str
    path_of: str
    """The path of a page in the report, with `{}` for its name."""
    lines: dict
    """The line of `refunds` that each code's finding names."""
    suffix: str = "md"
    packages: dict = field(default_factory=dict)

    def build_in(self, project):
        project.write(self.files)
        if self.packages:
            project.write({"package.json": json.dumps({"dependencies": self.packages})})
            install = ["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund"]
            subprocess.run(install, cwd=project.root, check=True)
        subprocess.run(self.build, cwd=project.root, check=True)


def _markdown(dead_link):
    return {
        "docs/index.md": "# Shop\n\nSee [orders](orders.md#totals) and [refunds](refunds.md).\n",
        "docs/orders.md": f"# Orders\n\n{fence(chart('Order'))}## Totals\n\n$$\n{SOUND_MATH}\n$$\n",
        "docs/refunds.md": f"# Refunds\n\n`[gone]({dead_link})` is a sample.\n\n"
        f"See [gone]({dead_link}).\n\nSee [taxes](orders.md#taxes).\n\n"
        f"{fence(BROKEN)}$$\n{BROKEN_MATH}\n$$\n",
    }


def _directive(name, body):
    return f".. {name}::\n\n" + "".join(f"   {line}\n" for line in body.split("\n")) + "\n"


SPHINX = Generator(
    files={
        "docs/conf.py": 'extensions = ["sphinxcontrib.mermaid"]\n'
        'html_baseurl = "https://docs.example.com/shop/"',
        "docs/index.rst": "Shop\n====\n\n" + _directive("toctree", "orders\nrefunds"),
        "docs/orders.rst": f"Orders\n======\n\n{_directive('mermaid', chart('Order'))}"
        f"Totals\n------\n\n{_directive('math', SOUND_MATH)}",
        "docs/refunds.rst": "Refunds\n=======\n\n``<gone.html>`_ is a sample``\n\n"
        "See `gone <gone.html>`_.\n\nSee `taxes <orders.html#taxes>`_.\n\n"
        f"{_directive('mermaid', BROKEN)}{_directive('math', BROKEN_MATH)}",
    },
    build=[
        *(UV, "tool", "run", "--from", "sphinx==9.0.4", "--with", "sphinxcontrib-mermaid==2.1.1"),
        *("sphinx-build", "docs", "site"),
    ],
    output="site",
    path_of="/{}.html",
    lines={"dead-link": 6, "dead-anchor": 8, "diagram-syntax": 13, "math-not-rendered": 15},
    suffix="rst",
)

ZENSICAL = Generator(
    files={
        **_markdown("gone/"),
        "docs/math.js": """
            document$.subscribe(({ body }) => renderMathInElement(body, { throwOnError: false }));
        """,
        "mkdocs.yml": config(
            "site_url: https://docs.example.com/shop/",
            "extra_javascript:",
            "  - https://unpkg.com/katex@0.16.22/dist/katex.min.js",
            "  - https://unpkg.com/katex@0.16.22/dist/contrib/auto-render.min.js",
            "  - math.js",
            theme="{name: material, font: false, features: [navigation.instant]}",
            extensions=["pymdownx.arithmatex: {generic: true}"],
        ),
    },
    build=[sys.executable, "-m", "zensical", "build"],
    output="site",
    path_of="/{}/",
    lines=_MARKDOWN_LINES,
)

DOCUSAURUS = Generator(
    files={
        **_markdown("./gone"),
        "docusaurus.config.mjs": """
            import math from "remark-math";
            import katex from "rehype-katex";

            const docs = { routeBasePath: "/", remarkPlugins: [math], rehypePlugins: [katex] };
            export default {
              title: "Shop",
              url: "https://docs.example.com",
              baseUrl: "/shop/",
              onBrokenLinks: "ignore",
              onBrokenAnchors: "ignore",
              markdown: { mermaid: true },
              themes: ["@docusaurus/theme-mermaid"],
              presets: [["classic", { docs, blog: false, pages: false }]],
            };
        """,
    },
    packages={
        **{f"@docusaurus/{name}": "3.10.2" for name in ("core", "preset-classic", "theme-mermaid")},
        **{"react": "19.3.1", "react-dom": "19.3.1"},
        **{"remark-math": "6.0.0", "rehype-katex": "7.0.1"},
        **{"mermaid": "11.17.2", "@mermaid-js/layout-elk": "0.1.9"},
    },
    build=["npx", "--no", "--", "docusaurus", "build", "--no-minify"],
    output="build",
    path_of="/{}/",
    lines=_MARKDOWN_LINES,
)

VITEPRESS = Generator(
    files={
        **_markdown("./gone"),
        "docs/.vitepress/config.mjs": """
            import { withMermaid } from "vitepress-plugin-mermaid";

            export default withMermaid({
              title: "Shop",
              base: "/shop/",
              cleanUrls: true,
              ignoreDeadLinks: true,
              markdown: { math: true },
              themeConfig: { sidebar: [{ text: "Orders", link: "/orders" }] },
            });
        """,
    },
    packages={
        "vitepress": "1.6.4",
        "vitepress-plugin-mermaid": "2.0.17",
        "mermaid": "11.17.2",
        "markdown-it-mathjax3": "4.3.2",
    },
    build=["npx", "--no", "--", "vitepress", "build", "docs"],
    output="docs/.vitepress/dist",
    path_of="/{}.html",
    # Its pages show neither Mermaid's error nor a formula's TeX.
    lines={**_MARKDOWN_LINES, "diagram-syntax": 9, "math-not-rendered": None},
)
