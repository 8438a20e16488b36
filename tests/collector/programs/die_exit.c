// _exit in the middle of nested calls: no atexit handler or destructor runs.
// expect calls leaf 1000
// expect calls outer 1
// expect calls inner 1
// expect edge main outer 1
// expect edge outer leaf 1000
// expect edge outer inner 1
// expect exit 7
#include "common.h"

COUNTED long leaf(long x) {
    return KEEP(x + 1);
}

COUNTED long inner(long sum) {
    CHECK(sum == 1000);
    printf("die_exit sum=%ld\n", sum);
    fflush(stdout);
    _exit(7);
    return KEEP(sum);
}

COUNTED long outer(void) {
    long sum = 0;
    for (int i = 0; i < 1000; i++)
        sum = leaf(sum);
    return KEEP(inner(sum));
}

int main(void) {
    outer();
    return 1;
}
