// Direct recursion (Fibonacci) and mutual recursion (even/odd).
// expect calls fib 21891
// expect calls is_even 251
// expect calls is_odd 250
// expect edge main fib 1
// expect edge fib fib 21890
// expect edge is_even is_odd 250
// expect edge is_odd is_even 250
// expect exit 0
#include "common.h"

COUNTED long is_odd(long n);

COUNTED long fib(long n) {
    return KEEP(n < 2 ? n : fib(n - 1) + fib(n - 2));
}
COUNTED long is_even(long n) {
    return KEEP(n == 0 ? 1 : is_odd(n - 1));
}
COUNTED long is_odd(long n) {
    return KEEP(n == 0 ? 0 : is_even(n - 1));
}

int main(void) {
    long value = fib(20);
    long even = is_even(500);
    CHECK(value == 6765 && even == 1);
    printf("recursion fib=%ld even=%ld\n", value, even);
    return 0;
}
