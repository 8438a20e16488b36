// Calls: fib 1973 (of 15), jump 4, nap 1, and in a thread, count 1 and leaf 100000.
// It prints how many nanoseconds the nap took.
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static jmp_buf back;
static volatile int sink;

APART static int fib(int n) {
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

APART static void jump(int depth) {
    if (depth == 0)
        longjmp(back, 1);
    if (depth > 0)
        jump(depth - 1);
    sink++;
}

APART static void nap(void) {
    usleep(200000);
}

APART static void leaf(void) {
    sink++;
}

APART static void *count(void *unused) {
    for (int i = 0; i < 100000; i++)
        leaf();
    return unused;
}

int main(void) {
    pthread_t thread;
    struct timespec start, end;
    if (!setjmp(back))
        jump(3);
    clock_gettime(CLOCK_MONOTONIC, &start);
    nap();
    clock_gettime(CLOCK_MONOTONIC, &end);
    pthread_create(&thread, NULL, count, NULL);
    pthread_join(thread, NULL);
    printf("%ld\n", (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec);
    return fib(15) != 610;
}
