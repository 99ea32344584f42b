timing:
  validation: assumed
