"""Faults in Fleet that the fixed-data suite must catch."""

from functools import partial

from defects.defect import Defect

fault = partial(Defect, suite="browser_det")
WEB = "demo/fleet/web"

DEFECTS = (
    fault(
        "wrong-figure",
        file=f"{WEB}/pages/overview.js",
        old='"Dependencies": edges.length',
        new='"Dependencies": drifting.length',
        reason="Actual value:.* Dependencies 2 Open alerts",
        likeliest="chromium-overview",
    ),
    fault(
        "last-page-unread",
        file=f"{WEB}/api.js",
        old="page.next; items",
        new="page.next && !items.length; items",
        reason="Actual value:.* Services 10 Targets",
        likeliest="chromium-overview",
    ),
    fault(
        "versions-sorted-as-text",
        file="demo/fleet/snapshot.py",
        old="read[0].version_order",
        new="read[0].version",
        reason=r"Actual value: Compare 1\.8\.0 with 1\.9\.2",
        likeliest="newest_revisions",
    ),
    fault(
        "case-sensitive-search",
        file=f"{WEB}/pages/services.js",
        old="search.value.toLowerCase()",
        new="search.value",
        reason=r"\['storefront'\]' Actual value: \[\]",
        likeliest="search_matches",
    ),
    fault(
        "api-at-the-root",
        file=f"{WEB}/api.js",
        old="fetch(`.${url}`",
        new="fetch(url",
        reason=r"404 for \S*/api/services/page/1",
        likeliest="own_path",
    ),
    fault(
        "sent-on-every-click",
        file=f"{WEB}/pages/alerts.js",
        old="    if (button.ariaDisabled) return;\n",
        new="",
        reason="assert 3 == 1",
        likeliest="three_clicks",
    ),
    fault(
        "low-contrast-in-dark",
        file=f"{WEB}/theme.css",
        old="#a2adc2",
        new="#5b6578",
        reason="color-contrast",
        likeliest="overview-phone-dark",
    ),
    fault(
        "unlabelled-field",
        file=f"{WEB}/parts.js",
        old="{ for: control.id }",
        new="{ htmlFor: control.id }",
        reason=r"accessibility.*\blabel\b.*#search",
        likeliest="chromium-services-",
    ),
    # --8<-- [start:example]
    fault(
        "lost-focus-ring",
        file=f"{WEB}/fleet.css",
        old="outline: 2px solid var(--accent);",
        new="outline: none;",
        reason="focus-invisible",
        likeliest="test_keyboard",
    ),
    # --8<-- [end:example]
    fault(
        "keyboard-trap",
        file=f"{WEB}/pages/graph.js",
        old="      if (!next) return;\n      event.preventDefault();\n",
        new="      event.preventDefault();\n      if (!next) return;\n",
        reason="keyboard-trap",
        likeliest="reached_and_shows_its_focus[chromium-graph",
    ),
    fault(
        "overflow-on-a-phone",
        file=f"{WEB}/fleet.css",
        old="minmax(min(100%, 380px), 1fr)",
        new="minmax(380px, 1fr)",
        reason="sideways-scroll",
        likeliest="chromium-overview",
    ),
    fault(
        "clipped-badges",
        file=f"{WEB}/fleet.css",
        old=".badge { flex: none;",
        new=".badge { flex: none; max-width: 80px; overflow: hidden;",
        reason="text-clipped",
        likeliest="chromium-overview",
    ),
    fault(
        "covered-menu",
        file=f"{WEB}/fleet.css",
        old=".skip:not(:focus) { top: -80px; }",
        new=".skip:not(:focus) { opacity: 0; z-index: 1; }",
        reason="control-covered",
        likeliest="chromium-overview",
    ),
    fault(
        "shifted-layout",
        file=f"{WEB}/fleet.css",
        old="padding: 28px 16px 48px;",
        new="padding: 32px 16px 44px;",
        reason="screenshot-differs",
        likeliest="test_looks",
    ),
    fault(
        "cdn-script",
        file=f"{WEB}/index.html",
        old="""object-src 'none'">""",
        new="""object-src 'none'; script-src 'self' cdn.example">
            <script async src="https://cdn.example/charts.js"></script>""",
        reason=r"external-request.*cdn\.example",
        likeliest="chromium-overview",
    ),
    fault(
        "inline-style",
        file=f"{WEB}/parts.js",
        old='{ class: "muted" }, text',
        new='{ class: "muted", style: "margin: 0" }, text',
        reason="csp-violation .*style-src, refused inline style",
        likeliest="chromium-overview",
    ),
    fault(
        "font-left-out",
        file=f"{WEB}/theme.css",
        old="packages/figtree.ttf",
        new="packages/figtree.woff2",
        reason=r"missing-resource.*figtree\.woff2",
        likeliest="chromium-overview",
    ),
    fault(
        "collapsed-diagram",
        file=f"{WEB}/fleet.css",
        old=".mermaid { text-align: center; }",
        new=".mermaid { contain: size; overflow: auto; }",
        reason="diagram-degenerate",
        likeliest="test_diagram",
    ),
)
