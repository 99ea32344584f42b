timing:
  validation: assumed
  note: >-
    The flash buffers and the cost of the peripheral bus are assumed. Both banks are timed by the
    first one's mode register, and as 128 bits wide.
  flash:
    line_bytes: 16
    wait_states: { register: 0x400e0a00, bits: [8, 11] }
    line_buffer: 1
    data_buffer: 1
    prefetch: { register: 0x400e0a00, bits: [16, 16], values: [1, 0] }
  buses:
    apb: { start: 0x40000000, size: 0x100000, read: 2, write: 2 }
