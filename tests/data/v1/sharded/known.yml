
version: 1
findings:
  - {code: missing-resource, subject: /old.png, pages: [/old.html]}
  - {code: missing-resource, subject: /old.png, tests: [journeys/*]}
  - {code: page-error, subject: mended, tests: ["journeys/test_shop.py::test_removed"]}
