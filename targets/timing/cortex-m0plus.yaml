timing:
  validation: manual
  note: The manual's table, with the one-cycle multiplier and memory that never waits.
