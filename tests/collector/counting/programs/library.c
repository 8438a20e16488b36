// Calls its own exported functions through its PLT. With -DLARGE it has many call sites besides.
#include "../../programs/common.h"

COUNTED long own(long x) {
    return KEEP(x + 1);
}

COUNTED long replaced(long x) {
    return KEEP(0);
}

COUNTED long forwards(long x) {
    return own(KEEP(x));
}

COUNTED long run(long times) {
    long sum = 0;
    for (long i = 0; i < times; i++)
        sum += own(i) + replaced(i) + forwards(i);
    return sum;
}

#ifdef LARGE
__asm__(".text\n .p2align 4\n .globl many\n .type many, @function\n many: .cfi_startproc\n"
        "sub $8, %rsp\n .cfi_adjust_cfa_offset 8\n .rept 20000\n call own@plt\n .endr\n"
        "add $8, %rsp\n .cfi_adjust_cfa_offset -8\n ret\n .cfi_endproc\n .size many, . - many");
#endif
