<?xml version="1.0" encoding="utf-8"?>
<testsuites>
  <testsuite name="pytest" tests="6" failures="3" errors="0" skipped="1">
    <testcase classname="docs_site.diagrams.yml" name="/" time="2.883" />
    <testcase classname="docs_site.diagrams.yml" name="the rest of the site" time="0.001">
      <failure message="404 for /logo.png">Full report (call)
pages/logo.md:3: missing-resource 404 for /logo.png
    3 | ![](logo.png)
  pages: /logo.html
  help: Add the file, or correct the URL. MkDocs does not adjust URLs in raw HTML.
  repeat: trivet docs --suite manual --only /logo.html</failure>
    </testcase>
    <testcase classname="journeys.test_shop" name="test_logo[chromium]" time="0.252">
      <failure message="The server responded with 404 for http://127.0.0.1:33655/logo.png">Full report (call)
missing-resource The server responded with 404 for http://127.0.0.1:33655/logo.png
  help: If this is intended, mark the test with @pytest.mark.expect_status(404, '/logo.png')</failure>
    </testcase>
    <testcase classname="journeys.test_shop" name="test_old_fault[chromium]" time="1.227" />
    <testcase classname="journeys.test_shop" name="test_refund" time="0.299">
      <skipped message="xfailed" />
    </testcase>
    <testcase classname="journeys.test_shop" name="test_total" time="0.124">
      <failure message="AssertionError: Wrong total">Full report (call)
journeys/test_shop.py:11: in test_total
    assert 1 + 1 == 3, "Wrong total\nof two teas"
E   AssertionError: Wrong total
E     of two teas
E   assert (1 + 1) == 3</failure>
    </testcase>
  </testsuite>
</testsuites>
