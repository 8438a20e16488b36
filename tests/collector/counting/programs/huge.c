// Makes a program huge. With FIRST in its environment, it only has the timers give up, and ends.
#include "../../programs/common.h"

__asm__(".text\nfiller: .cfi_startproc\n.fill 1200000, 8, 0x841F0F\nret\n.cfi_endproc");

static COUNTED void first_leaf(void) {
    KEEP(0);
}

__attribute__((constructor)) static void end_if_first(void) {
    if (!getenv("FIRST"))
        return;
    for (int i = 0; i < 1000000; i++)
        first_leaf();
    _exit(0);
}
