// Overflows its stack again and again, and jumps out of the handler. The fault mostly comes inside
// a hook, which needs the most stack.
// flags: -pthread
// expect calls handler 40
// expect edge attempt endless 40
// expect edge attempt landed 40
// expect edge landed leaf 40
// expect exit 0
#include "common.h"
#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

static sigjmp_buf buffer;

COUNTED void leaf(void) {
    KEEP(0);
}
COUNTED void handler(int number) {
    siglongjmp(buffer, 1);
}
COUNTED long endless(long depth) {
    return depth < 0 ? 0 : KEEP(endless(depth + 1) + 1);
}

COUNTED void landed(void) {
    leaf();
    BARRIER();
}

COUNTED void attempt(int shift) {
    __asm__ volatile("" : : "r"(alloca(shift)) : "memory");
    if (!sigsetjmp(buffer, 1))
        endless(0);
    landed();
    BARRIER();
}

COUNTED void *overflow(void *unused) {
    static char alternate[65536];
    CHECK(sigaltstack(&(stack_t){alternate, 0, sizeof alternate}, NULL) == 0);
    for (int i = 0; i < 40; i++)
        attempt(1 + 16 * i);
    return NULL;
}

int main(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 18);
    pthread_t thread;
    CHECK(!pthread_create(&thread, &small, overflow, NULL) && !pthread_join(thread, NULL));
    return 0;
}
