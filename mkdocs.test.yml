# The manual as docs_site/ tests it. Trivet sets the variable to the origin that it serves on.
INHERIT: mkdocs.yml
site_url: !ENV TRIVET_SITE_URL
