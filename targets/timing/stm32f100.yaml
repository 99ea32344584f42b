timing:
  validation: silicon
  note: Core, flash and SRAM agree with recordings. The cost of the peripheral buses is assumed.
  early_revision: true
  buses:
    apb1:
      start: 0x40000000
      size: 0x8000
      read: 2
      write: 2
      divider: { register: 0x40021004, bits: [8, 10], values: [1, 1, 1, 1, 2, 4, 8, 16] }
    apb2:
      start: 0x40010000
      size: 0x8000
      read: 2
      write: 2
      divider: { register: 0x40021004, bits: [11, 13], values: [1, 1, 1, 1, 2, 4, 8, 16] }
