# Rebuilds the samples of docs/reach.md. tools/bench-reach searches the CHAINS from `step` to `goal`.
CHAINS = battery drive menu modbus update
FLAGS = -mcpu=cortex-m3 -mthumb -O1 -fno-inline -ffreestanding -nostdlib \
        -T ../cases/link.ld -Wl,-n,--no-warn-rwx-segments ../cases/startup.c

all: lost_update.elf task.elf $(CHAINS:%=%.elf)

lost_update.elf: lost_update.c
	arm-none-eabi-gcc $(FLAGS) -g -ffile-prefix-map=$(CURDIR)=. $< -o $@

task.elf: task.c verifier.c
	arm-none-eabi-gcc $(FLAGS) -g -ffile-prefix-map=$(CURDIR)=. $^ -lgcc -o $@

%.elf: %.c chain.h
	arm-none-eabi-gcc $(FLAGS) $< -o $@
