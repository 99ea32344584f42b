timing:
  validation: assumed
  note: Flash timing agrees with published counts. The cost of the peripheral bus is assumed.
  flash:
    line_bytes: 4
    wait_states: { register: 0x40022000, bits: [0, 2] }
    prefetch: { register: 0x40022000, bits: [4, 4] }
    prefetch_lines: 2
    prefetch_yields: true
  buses:
    apb:
      start: 0x40000000
      size: 0x18000
      read: 2
      write: 2
      divider: { register: 0x40021004, bits: [8, 10], values: [1, 1, 1, 1, 2, 4, 8, 16] }
