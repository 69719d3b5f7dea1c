# make                 the desktop player
# make check           it plays the conformance vectors, and must pick the expected songs
# make expected        write those songs afresh, after a deliberate change to the kernel
# make check-firmware  the same check on an emulated Cortex-M
# make run-firmware    that firmware on EXPORT, with buttons from the terminal
#
# For another CPU:  make check BUILD=build/ppc CC='powerpc-linux-gnu-gcc -static' RUN=qemu-ppc

BUILD = build
CFLAGS = -O2
CPU = cortex-m4
BOARD = mps2-an386
VECTORS = ../conformance
EXPORT = ../sample/.segue

STRICT = -std=c99 -pedantic -Werror -Wall -Wextra -Wconversion -Wshadow -Wcast-qual -Wvla -Wstrict-prototypes -Wundef
SHARED = $(wildcard ../*.[ch]) buttons.c buttons.h
QEMU = cd $(BUILD) && qemu-system-arm -M $(BOARD) -display none -monitor none -serial stdio -semihosting \
	-kernel $(CPU).elf

# Playing writes to the history, so it is done on a copy.
copy = rm -rf $(BUILD)/card && cp -R $(1) $(BUILD)/card && \
	dd if=/dev/zero of=$(BUILD)/card/radio bs=512 count=48 2>/dev/null
card = $(call copy,$(1)) && (cd $(BUILD)/card && tar cf ../card.tar *)

$(BUILD)/player: player.c $(SHARED)
	mkdir -p $(BUILD)
	$(CC) $(STRICT) $(CFLAGS) -I.. player.c buttons.c ../segue.c -o $@

$(BUILD)/$(CPU).elf: firmware.c board.c board.h board.ld $(SHARED)
	mkdir -p $(BUILD)
	arm-none-eabi-gcc $(STRICT) -Os -mcpu=$(CPU) -mthumb -mno-unaligned-access -ffreestanding -nostdlib -T board.ld \
		-I.. firmware.c board.c buttons.c ../segue.c -lgcc -o $@

play: $(BUILD)/player
	$(call copy,$(VECTORS)/export)
	(cd $(BUILD) && $(RUN) ./player card) < $(VECTORS)/presses.txt > $(BUILD)/songs.txt

check: play
	diff $(VECTORS)/expected.txt $(BUILD)/songs.txt

expected: play
	cp $(BUILD)/songs.txt $(VECTORS)/expected.txt

card:
	mkdir -p $(BUILD)
	$(call card,$(VECTORS)/export)

check-firmware: $(BUILD)/$(CPU).elf card
	($(QEMU)) < $(VECTORS)/presses.txt > $(BUILD)/songs.txt
	diff $(VECTORS)/expected.txt $(BUILD)/songs.txt

run-firmware: $(BUILD)/$(CPU).elf
	$(call card,$(EXPORT))
	$(QEMU)

.PHONY: play check expected card check-firmware run-firmware
