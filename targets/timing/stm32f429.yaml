timing:
  validation: assumed
  note: >-
    The flash accelerator is from the manual, with its prefetcher fitted to published counts. The
    cost of the peripheral buses is assumed.
  flash:
    line_bytes: 16
    wait_states: { register: 0x40023c00, bits: [0, 3] }
    line_buffer: 1
    two_buses: true
    prefetch: { register: 0x40023c00, bits: [8, 8] }
    prefetch_yields: true
    prefetch_delay: 1
    instruction_cache: { enabled: { register: 0x40023c00, bits: [9, 9] }, lines: 64, replacement: lru }
    data_cache: { enabled: { register: 0x40023c00, bits: [10, 10] }, lines: 8, replacement: lru }
  buses:
    apb1:
      start: 0x40000000
      size: 0x8000
      read: 2
      write: 2
      divider: { register: 0x40023808, bits: [10, 12], values: [1, 1, 1, 1, 2, 4, 8, 16] }
    apb2:
      start: 0x40010000
      size: 0x8000
      read: 2
      write: 2
      divider: { register: 0x40023808, bits: [13, 15], values: [1, 1, 1, 1, 2, 4, 8, 16] }
