timing:
  validation: assumed
  note: >-
    Prefetch is from the manual. The eight buffers and their replacement are not confirmed, and the
    cost of the peripheral buses is assumed, at their reset clock.
  flash:
    line_bytes: 16
    wait_states: { register: 0x400fc000, bits: [12, 15] }
    line_buffer: 1
    two_buses: true
    prefetch: 1
    prefetch_yields: true
    instruction_cache: { enabled: 1, lines: 8, unified: true }
  buses:
    apb: { start: 0x40000000, size: 0x100000, read: 2, write: 2, divider: 4 }
