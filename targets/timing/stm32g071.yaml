timing:
  validation: assumed
  note: The flash interface is from the manual. The cost of the peripheral bus is assumed.
  flash:
    line_bytes: 8
    wait_states: { register: 0x40022000, bits: [0, 2] }
    line_buffer: 1
    prefetch: { register: 0x40022000, bits: [8, 8] }
    instruction_cache: { enabled: { register: 0x40022000, bits: [9, 9] }, lines: 2 }
  buses:
    apb:
      start: 0x40000000
      size: 0x18000
      read: 2
      write: 2
      divider: { register: 0x40021008, bits: [12, 14], values: [1, 1, 1, 1, 2, 4, 8, 16] }
    gpio: { start: 0x50000000, size: 0x2000, single_cycle: true }
