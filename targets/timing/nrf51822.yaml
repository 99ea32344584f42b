timing:
  validation: assumed
  note: That flash never waits, and the cost of the peripheral bus, are assumed.
  buses:
    apb: { start: 0x40000000, size: 0x80000, read: 2, write: 2 }
