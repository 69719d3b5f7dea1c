/* QEMU's MPS2 boards. The card is the file card.tar, reached by semihosting. No C library is linked. */
#include "board.h"

#include <string.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define UART_DATA REGISTER(0x40004000)
#define UART_STATE REGISTER(0x40004004)
#define UART_CONTROL REGISTER(0x40004008)
#define UART_DIVIDER REGISTER(0x40004010)
#define CPU_CONTROL REGISTER(0xE000ED14)

enum { UART_SENDING = 1, UART_RECEIVED = 2, UART_BOTH_WAYS = 3, TRAP_UNALIGNED = 8 };
enum { HOST_OPEN = 1, HOST_WRITE = 5, HOST_READ = 6, HOST_SEEK = 10, HOST_EXIT = 24 };
enum { OPEN_TO_UPDATE = 3, EXIT_WELL = 0x20026, EXIT_BADLY = 0x20023 };

static uint32_t card;

static uint32_t ask_host(uint32_t request, uintptr_t argument) {
    register uint32_t r0 __asm__("r0") = request;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

static int transfer(uint32_t request, const uint8_t *buffer, uint32_t sector, unsigned count) {
    uint32_t seek[] = {card, sector * SECTOR_BYTES}, move[] = {card, (uintptr_t)buffer, count * SECTOR_BYTES};
    return ask_host(HOST_SEEK, (uintptr_t)seek) || ask_host(request, (uintptr_t)move);
}

int disk_read(uint8_t drive, uint8_t *buffer, uint32_t sector, unsigned count) {
    return drive || transfer(HOST_READ, buffer, sector, count);
}

int disk_write(uint8_t drive, const uint8_t *buffer, uint32_t sector, unsigned count) {
    return drive || transfer(HOST_WRITE, buffer, sector, count);
}

char serial_get(void) {
    while (!(UART_STATE & UART_RECEIVED)) {}
    return (char)UART_DATA;
}

void serial_put(char letter) {
    while (UART_STATE & UART_SENDING) {}
    UART_DATA = (uint8_t)letter;
}

/* From board.ld. */
extern uint8_t data_image[], data_start[], data_end[], bss_end[], stack_top[];

static void reset(void) {
    static const char name[] = "card.tar";
    uint32_t open[] = {(uintptr_t)name, OPEN_TO_UPDATE, sizeof name - 1};
    memcpy(data_start, data_image, (size_t)(data_end - data_start));
    memset(data_end, 0, (size_t)(bss_end - data_end));
    CPU_CONTROL |= TRAP_UNALIGNED;
    UART_DIVIDER = 16;
    UART_CONTROL = UART_BOTH_WAYS;
    card = ask_host(HOST_OPEN, (uintptr_t)open);
    ask_host(HOST_EXIT, main() ? EXIT_BADLY : EXIT_WELL);
}

static void fault(void) { ask_host(HOST_EXIT, EXIT_BADLY); }

__attribute__((section(".vectors"), used)) static const struct {
    const void *stack;
    void (*handlers[3])(void);
} vectors = {stack_top, {reset, fault, fault}};
