<?xml version="1.0" encoding="utf-8"?>
<testsuites>
  <testsuite name="trivet docs" tests="5" errors="0" failures="1">
    <testcase classname="docs" name="the site" />
    <testcase classname="docs" name="/">
      <system-out>/: external-runtime (warning) Mermaid comes from https://cdn.jsdelivr.net/npm/mermaid@11.17.2/dist/mermaid.min.js
  help: Serve it from the site: add `trivet-mermaid` to `plugins` in the MkDocs configuration.</system-out>
    </testcase>
    <testcase classname="docs" name="/font.html">
      <system-out>/font.html: external-request (warning) a request to fonts.example.com was aborted: https://fonts.example.com/a.css
  help: Copy it into the site, or set block = ["https://fonts.example.com"] in the suite's settings.</system-out>
    </testcase>
    <testcase classname="docs" name="/logo.html">
      <failure type="missing-resource" message="missing-resource 404 for /logo.png">pages/logo.md:3: missing-resource 404 for /logo.png
    3 | ![](logo.png)
  pages: /logo.html
  help: Add the file, or correct the URL. MkDocs does not adjust URLs in raw HTML.
  repeat: trivet docs --only /logo.html</failure>
    </testcase>
    <testcase classname="docs" name="/old.html" />
  </testsuite>
</testsuites>
