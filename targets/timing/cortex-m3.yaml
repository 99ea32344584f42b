timing:
  validation: manual
  note: The pipeline as it was measured on chips with this core, with memory that never waits.
