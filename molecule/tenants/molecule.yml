---
scenario:
  test_sequence: [converge]
