# Rebuilds the long programs that tools/bench-replay times. Each has `void work(void)`.
FLAGS = -mcpu=cortex-m3 -mthumb -O2 -ffreestanding -nostdlib

all: control.elf digest.elf sort.elf

%.elf: %.c main.c ../cases/startup.c ../cases/link.ld
	arm-none-eabi-gcc $(FLAGS) -T ../cases/link.ld -Wl,-n,--no-warn-rwx-segments,--strip-debug \
	    ../cases/startup.c main.c $< -lgcc -o $@
