// Calls before and after main: constructors, an atexit handler and destructors.
// expect calls first_constructor 1
// expect calls constructor 1
// expect calls exit_handler 1
// expect calls destructor 1
// expect calls last_destructor 1
// expect calls stage 6
// expect edge first_constructor stage 1
// expect edge constructor stage 1
// expect edge main stage 1
// expect edge exit_handler stage 1
// expect edge destructor stage 1
// expect edge last_destructor stage 1
// expect exit 0
#include "common.h"

static long order;

COUNTED long stage(long digit) {
    return KEEP(order * 10 + digit);
}

COUNTED void exit_handler(void) {
    order = stage(4);
}

COUNTED __attribute__((constructor(101))) void first_constructor(void) {
    order = stage(1);
    CHECK(atexit(exit_handler) == 0);
}

COUNTED __attribute__((constructor)) void constructor(void) {
    order = stage(2);
}
COUNTED __attribute__((destructor)) void destructor(void) {
    order = stage(5);
}

COUNTED __attribute__((destructor(101))) void last_destructor(void) {
    order = stage(6);
    CHECK(order == 123456);
    printf("ctor_dtor order=%ld\n", order);
    BARRIER();
}

int main(void) {
    order = stage(3);
    return 0;
}
