"""The one result of a scan or a pytest run, the join of its shards, and each format's writer."""
