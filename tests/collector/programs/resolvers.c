// The loader calls an indirect function's resolver, with its hooks, before any library is set up.
// expect edge main chosen 100
// expect exit 0
#include "common.h"

COUNTED long chosen(long x) {
    return KEEP(x + 1);
}

__attribute__((used)) static long (*choose(void))(long) {
    return chosen;
}

long indirect(long x) __attribute__((ifunc("choose")));

int main(void) {
    long sum = 0;
    for (int i = 0; i < 100; i++)
        sum = indirect(sum);
    return sum != 100;
}
