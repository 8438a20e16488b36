// Jumps out of inlined functions, which share the stack pointer of the frame that they land in.
// builds: hooks
// expect edge host outer 200
// expect edge outer inner 200
// expect edge inner escape 100
// expect edge host landed 200
// expect edge host after 200
// expect edge after leaf 200
// expect edge builtin_host builtin_inner 100
// expect edge builtin_inner builtin_escape 100
// expect edge builtin_host landed 100
// expect edge main host 200
// expect exit 0
#include "common.h"
#include <setjmp.h>

static jmp_buf buffer;
static void *builtin_buffer[5];

COUNTED void landed(void) {
    KEEP(0);
}
COUNTED void leaf(void) {
    KEEP(0);
}
COUNTED void escape(void) {
    longjmp(buffer, 1);
}
COUNTED void builtin_escape(void) {
    __builtin_longjmp(builtin_buffer, 1);
}

INLINED void inner(int directly) {
    if (directly)
        longjmp(buffer, 1);
    escape();
}

INLINED void outer(int directly) {
    inner(directly);
}
INLINED void after(void) {
    leaf();
}
INLINED void builtin_inner(void) {
    builtin_escape();
}

COUNTED void host(int directly) {
    if (!setjmp(buffer))
        outer(directly);
    after();
    landed();
}

COUNTED void builtin_host(void) {
    if (!__builtin_setjmp(builtin_buffer))
        builtin_inner();
    landed();
}

int main(void) {
    for (int i = 0; i < 100; i++) {
        host(0);
        host(1);
        builtin_host();
    }
    return 0;
}
