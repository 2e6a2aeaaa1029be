# Trivet reports these findings as known, and fails on any other.
version: 1
findings:
  - code: missing-resource
    subject: /api/list
    pages:
      - /query.html
      - /same.html
    tests:
      - checks/test_shop.py::test_page[query]
      - checks/test_shop.py::test_page[same]
  # The depot is replacing this.
  - code: missing-resource
    subject: /api/orders
    pages:
      - /method.html
      - /same.html
    tests:
      - checks/test_shop.py::test_page[method]
      - checks/test_shop.py::test_page[same]
  - code: missing-resource
    subject: /gone-BxK3_9aZ.js
    pages:
      - /hashed.html
      - /same.html
    tests:
      - checks/test_shop.py::test_page[hashed]
      - checks/test_shop.py::test_page[same]
  - code: page-error
    subject: Object
    pages:
      - /object.html
      - /same.html
    tests:
      - checks/test_shop.py::test_page[object]
      - checks/test_shop.py::test_page[same]
  - code: page-error
    subject: "SyntaxError: Unexpected number"
    pages:
      - /same.html
      - /syntax.html
    tests:
      - checks/test_shop.py::test_page[same]
      - checks/test_shop.py::test_page[syntax]
  - code: page-error
    subject: "TypeError: Cannot read properties of null (reading 'remove')"
    pages:
      - /file.html
      - /same.html
    tests:
      - checks/test_shop.py::test_page[file]
      - checks/test_shop.py::test_page[same]
