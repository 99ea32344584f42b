# Rebuilds the samples of docs/reach.md. tools/bench-reach searches the CHAINS from `step` to `goal`.
CHAINS = battery drive menu modbus update
FLAGS = -mcpu=cortex-m3 -mthumb -O1 -fno-inline -ffreestanding -nostdlib \
        -T ../cases/link.ld -Wl,-n,--no-warn-rwx-segments ../cases/startup.c

all: lost_update.elf task.elf panics.elf $(CHAINS:%=%.elf)

lost_update.elf: lost_update.c
	arm-none-eabi-gcc $(FLAGS) -g -ffile-prefix-map=$(CURDIR)=. $< -o $@

task.elf: task.c verifier.c
	arm-none-eabi-gcc $(FLAGS) -g -ffile-prefix-map=$(CURDIR)=. $^ -lgcc -o $@

# Needs `rustup target add thumbv7m-none-eabi`.
RUSTC = rustc
panics.elf: panics.rs
	$(RUSTC) --edition 2024 --target thumbv7m-none-eabi -g -C opt-level=s -C lto \
	  --remap-path-prefix $(CURDIR)=. --crate-type staticlib $< -o panics.a
	arm-none-eabi-gcc $(FLAGS) -Wl,--gc-sections,-z,noexecstack panics.a -lgcc -o $@
	rm panics.a

%.elf: %.c chain.h
	arm-none-eabi-gcc $(FLAGS) $< -o $@
