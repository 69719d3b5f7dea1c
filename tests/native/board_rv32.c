/* The examples' board for a 32-bit RISC-V with no C library, as Linux's system calls under qemu-riscv32. */
#include <string.h>

#include "board.h"

enum { OPEN_AT = 56, READ = 63, WRITE = 64, READ_AT = 67, WRITE_AT = 68, EXIT = 93, HERE = -100, TO_UPDATE = 2 };

static long card;

static long ask(long call, long a, long b, long c, long d) {
    register long a0 __asm__("a0") = a, a1 __asm__("a1") = b, a2 __asm__("a2") = c, a3 __asm__("a3") = d;
    register long a4 __asm__("a4") = 0, a7 __asm__("a7") = call;
    __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a3), "r"(a4), "r"(a7) : "memory");
    return a0;
}

static int transfer(long call, const uint8_t *buffer, uint32_t sector, unsigned count) {
    long size = (long)count * SECTOR_BYTES;
    return ask(call, card, (long)buffer, size, (long)sector * SECTOR_BYTES) != size;
}

int disk_read(uint8_t drive, uint8_t *buffer, uint32_t sector, unsigned count) {
    return drive || transfer(READ_AT, buffer, sector, count);
}

int disk_write(uint8_t drive, const uint8_t *buffer, uint32_t sector, unsigned count) {
    return drive || transfer(WRITE_AT, buffer, sector, count);
}

char serial_get(void) {
    char letter;
    if (ask(READ, 0, (long)&letter, 1, 0) != 1) ask(EXIT, 1, 0, 0, 0);
    return letter;
}

void serial_put(char letter) { ask(WRITE, 1, (long)&letter, 1, 0); }

void _start(void);
void _start(void) {
    card = ask(OPEN_AT, HERE, (long)"card.tar", TO_UPDATE, 0);
    ask(EXIT, main(), 0, 0, 0);
}
