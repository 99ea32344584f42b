# Rebuilds the images (Debian 12's arm-none-eabi-gcc 12.2 made the committed ones).
HEADERS := $(shell arm-none-eabi-gcc -print-file-name=include)
FLAGS = -mthumb -Os -g -Wall -ffreestanding -nostdlib -fno-math-errno \
        -ffile-prefix-map=$(CURDIR)=. -ffile-prefix-map=$(HEADERS)=include \
        -T chip.ld -Wl,-n,--no-warn-rwx-segments
COMMON = vectors.c chip.h chip.ld

all: oven.elf motor.elf serial.elf

oven.elf: oven.cpp $(COMMON)
	arm-none-eabi-gcc -mcpu=cortex-m3 $(FLAGS) -fno-exceptions -fno-rtti -w vectors.c $< -lgcc -o $@

motor.elf: motor.c $(COMMON)
	arm-none-eabi-gcc -mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard $(FLAGS) vectors.c $< -lgcc -o $@

serial.elf: serial.c $(COMMON)
	arm-none-eabi-gcc -mcpu=cortex-m3 $(FLAGS) vectors.c $< -lgcc -o $@
