// A program for other profilers to measure. main calls work 3 times, which calls leaf 30 times and
// fib 3 times; fib is entered 531 times, and is_even and is_odd 6 and 5 times.
#include <stdlib.h>

static volatile unsigned long sink;

static void leaf(long rounds) {
    for (long i = 0; i < rounds; i++)
        sink += (unsigned long)i;
}

static int fib(int n) {
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static int is_odd(int n, long rounds);

static int is_even(int n, long rounds) {
    for (long i = 0; i < rounds; i++)
        sink++;
    return n == 0 || is_odd(n - 1, rounds);
}

static int is_odd(int n, long rounds) {
    return n != 0 && is_even(n - 1, rounds);
}

static void work(long rounds) {
    for (int i = 0; i < 10; i++)
        leaf(rounds);
    sink += (unsigned long)fib(10);
}

int main(int argc, char **argv) {
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 100;
    for (int i = 0; i < 3; i++)
        work(rounds);
    return !is_even(10, rounds);
}
