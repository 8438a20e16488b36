// longjmp out of nested frames, 2,000 times; later calls must get the right caller.
// `recover` has a larger frame than those abandoned, so stack depth alone is a poor guide.
// expect calls attempt 2000
// expect calls outer 2000
// expect calls inner 2000
// expect calls recover 2000
// expect calls after 1
// expect edge main attempt 2000
// expect edge attempt outer 2000
// expect edge outer inner 2000
// expect edge attempt recover 2000
// expect edge main after 1
// expect exit 0
#include "common.h"
#include <setjmp.h>

static jmp_buf target;

COUNTED long inner(long jump) {
    if (jump)
        longjmp(target, 1);
    return KEEP(0);
}

COUNTED long outer(long jump) {
    return KEEP(inner(jump));
}
COUNTED long after(long sum) {
    return KEEP(sum + 1);
}

COUNTED long recover(void) {
    volatile char scratch[1024];
    scratch[KEEP(0)] = 1;
    return scratch[0];
}

COUNTED long attempt(void) {
    if (setjmp(target))
        return KEEP(recover());
    return KEEP(outer(1));
}

int main(void) {
    long sum = 0;
    for (int i = 0; i < 2000; i++)
        sum += attempt();
    sum = after(sum);
    CHECK(sum == 2001);
    printf("longjmp sum=%ld\n", sum);
    return 0;
}
