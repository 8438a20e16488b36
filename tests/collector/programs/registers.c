// Arguments and results in integer, SSE and x87 registers, register pairs and varargs; errno
// must survive entry and exit. There are enough calls to reach a collector's slow paths.
// expect calls integers 20000
// expect calls doubles 20000
// expect calls extended 20000
// expect calls swap_longs 20000
// expect calls swap_doubles 20000
// expect calls variadic 20000
// expect calls swap_errno 20000
// expect exit 0
#include "common.h"
#include <errno.h>
#include <stdarg.h>

typedef struct {
    long a, b;
} Longs;
typedef struct {
    double a, b;
} Doubles;

COUNTED long integers(long a, long b, long c, long d, long e, long f, long on_stack) {
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * on_stack;
}

COUNTED double doubles(double a, double b, double c, double d, double e, double f, double g,
                       double h) {
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
}

COUNTED long double extended(long double x) {
    return x + 0x1p-40L;
}
COUNTED Longs swap_longs(Longs pair) {
    return (Longs){pair.b, pair.a};
}
COUNTED Doubles swap_doubles(Doubles pair) {
    return (Doubles){pair.b, pair.a};
}

COUNTED double variadic(int count, ...) {
    va_list values;
    double sum = 0;
    va_start(values, count);
    while (count--)
        sum += va_arg(values, double);
    va_end(values);
    return sum;
}

COUNTED int swap_errno(int next) {
    return __atomic_exchange_n(&errno, next, __ATOMIC_SEQ_CST);
}

int main(void) {
    long i;
    for (i = 0; i < 20000; i++) {
        CHECK(integers(i, 2, 3, 4, 5, 6, 7) == i + 139);
        CHECK(doubles(i, 2, 3, 4, 5, 6, 7, 8) == i + 203);
        CHECK(extended(i) - i == 0x1p-40L);
        Longs longs = swap_longs((Longs){i, -i});
        Doubles reals = swap_doubles((Doubles){i, i + 0.5});
        CHECK(longs.a == -i && longs.b == i);
        CHECK(reals.a == i + 0.5 && reals.b == i);
        CHECK(variadic(3, (double)i, 0.5, 0.25) == i + 0.75);
        errno = EDOM;
        CHECK(swap_errno(ERANGE) == EDOM && errno == ERANGE);
    }
    printf("registers rounds=%ld\n", i);
    return 0;
}
