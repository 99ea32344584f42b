# Builds the images that tools/bench-search times, into OUT.
OUT = ../../target/bench-search
FLAGS = -mthumb -O2 -g -ffreestanding -nostdlib -T ../cases/link.ld -Wl,-n,--no-warn-rwx-segments

all: $(OUT)/large-m0.elf $(OUT)/libgcc-m0.elf $(OUT)/libgcc-m3.elf

$(OUT)/%-m0.elf: %.c ../cases/startup.c | $(OUT)
	arm-none-eabi-gcc -mcpu=cortex-m0 $(FLAGS) $^ -lgcc -o $@

$(OUT)/%-m3.elf: %.c ../cases/startup.c | $(OUT)
	arm-none-eabi-gcc -mcpu=cortex-m3 $(FLAGS) $^ -lgcc -o $@

$(OUT):
	mkdir -p $@
