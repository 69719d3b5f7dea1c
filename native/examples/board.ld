/* Far less than the board has. The stack comes first, so that overflowing it faults. */
MEMORY {
    FLASH (rx) : ORIGIN = 0, LENGTH = 20K
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 36K
}

SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text* .rodata*) } > FLASH
    .stack (NOLOAD) : { . += 1K; stack_top = .; } > RAM
    .data : { data_start = .; *(.data*) data_end = .; } > RAM AT > FLASH
    .bss (NOLOAD) : { *(.bss*) bss_end = .; } > RAM
    data_image = LOADADDR(.data);
}
