// Direct, indirect and mutually recursive tail calls, which -O2 turns into jumps.
// The edges expected are those of the source.
// expect calls first 1000
// expect calls second 1000
// expect calls last 1000
// expect calls ping 251
// expect calls pong 250
// expect edge main first 1000
// expect edge first second 1000
// expect edge second last 1000
// expect edge ping pong 250
// expect edge pong ping 250
// expect exit 0
#include "common.h"

COUNTED long last(long x) {
    return KEEP(x + 1);
}

static long (*volatile indirect)(long) = last;

COUNTED long second(long x) {
    return indirect(x + 1);
}
COUNTED long first(long x) {
    return second(x + 1);
}

COUNTED long pong(long n, long sum);
COUNTED long ping(long n, long sum) {
    return n == 0 ? sum : pong(n - 1, sum + 1);
}
COUNTED long pong(long n, long sum) {
    return n == 0 ? sum : ping(n - 1, sum + 2);
}

int main(void) {
    long sum = 0;
    for (int i = 0; i < 1000; i++)
        sum = first(sum);
    sum = ping(500, sum);
    CHECK(sum == 3750);
    printf("tail_calls sum=%ld\n", sum);
    return 0;
}
