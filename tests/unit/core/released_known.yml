# Trivet reports these findings as known, and fails on any other.
version: 1
findings:
  - code: accessibility
    subject: "image-alt: img [src=logo.png]"
    tests:
      - checks/test_shop.py::test_home[a b]
  # The vendor is replacing this tag.
  - code: external-request
    subject: ads.invalid
    pages:
      - "/envío/"
    tests:
      - checks/*
  # since the move
  - code: page-error
    subject: "Error: \"no\" # 2"
    pages:
      - /blog/*
  - code: page-error
    subject: "No"
    pages:
      - /
