# Each covered page's diagrams, in order. `trivet docs --update` brings this up to date.
/:
  - [Fixed suite, Live suite, Docs suite]
/reference/finding-codes/:
  - [Build, Load, Draw, Compare, Navigate]
