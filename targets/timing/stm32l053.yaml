timing:
  validation: assumed
  note: >-
    Loops agree with published counts. The number of buffers and the cost of the peripheral buses
    are assumed, and data pre-read is not modelled.
  flash:
    line_bytes: 4
    wait_states: { register: 0x40022000, bits: [0, 0] }
    prefetch: { register: 0x40022000, bits: [1, 1] }
    line_buffer: { register: 0x40022000, bits: [5, 5], values: [1, 0] }
    data_buffer: { register: 0x40022000, bits: [5, 5], values: [1, 0] }
    instruction_cache:
      enabled: { register: 0x40022000, bits: [5, 5], values: [1, 0] }
      lines: 2
      jumps_only: true
  buses:
    apb1:
      start: 0x40000000
      size: 0x8000
      read: 2
      write: 2
      divider: { register: 0x4002100c, bits: [8, 10], values: [1, 1, 1, 1, 2, 4, 8, 16] }
    apb2:
      start: 0x40010000
      size: 0x8000
      read: 2
      write: 2
      divider: { register: 0x4002100c, bits: [11, 13], values: [1, 1, 1, 1, 2, 4, 8, 16] }
    gpio: { start: 0x50000000, size: 0x2000, single_cycle: true }
