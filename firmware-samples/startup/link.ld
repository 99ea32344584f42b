/* FLASH and RAM are given with --defsym. */
ENTRY(reset)
SECTIONS {
  .text FLASH : { KEEP(*(.vectors)) *(.text*) *(.rodata*) . = ALIGN(4); }
  .data RAM : AT(ADDR(.text) + SIZEOF(.text)) { data_start = .; *(.data*) . = ALIGN(4); data_end = .; }
  .bss (NOLOAD) : { bss_start = .; *(.bss*) *(COMMON) . = ALIGN(4); bss_end = .; }
  data_image = LOADADDR(.data);
  stack_top = RAM + 0x1000;
  /DISCARD/ : { *(.ARM.exidx*) }
}
