timing:
  validation: silicon
  note: >-
    Core, flash and SRAM agree with recordings made with the cache off. The cache is approximate,
    and the cost of the peripheral buses is assumed.
  constant_fetch: true
  flash:
    line_bytes: 16
    wait_states: 2
    line_buffer: { register: 0x40034004, bits: [5, 5], values: [1, 0] }
    data_buffer: { register: 0x40034004, bits: [5, 5], values: [1, 0] }
    one_buffer: true
    instruction_cache:
      enabled: { register: 0x40034004, bits: [0, 1], values: [0, 1, 0] }
      lines: 512
      ways: 4
      unified: true
      hit_penalty: 1
      miss_penalty: 1
  buses:
    peripherals: { start: 0x40000000, size: 0x100000, read: 3, write: 3 }
