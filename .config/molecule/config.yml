---
# The checkout is linked into the virtual environment; a prerun would install a copy that shadows it.
prerun: false
dependency:
  name: galaxy
  enabled: false
