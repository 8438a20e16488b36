// Stacks that look alike from the inside, and stacks that are hard to unwind.
#include "heap.h"

#include <alloca.h>
#include <setjmp.h>
#include <signal.h>
#include <ucontext.h>

enum { ROUNDS = 100000, DEPTH = 20000 };

MEASURED void leaf(size_t size) {
    free(keep(malloc(size)));
}

MEASURED void shared(size_t size) {
    leaf(size);
    keep(NULL);
}

// The frames below these two have the same addresses. Each has ROUNDS blocks, of 1 and of 2 bytes.
MEASURED void left(void) {
    shared(1);
    keep(NULL);
}

MEASURED void right(void) {
    shared(2);
    keep(NULL);
}

// The size of its frame varies, and only its frame pointer tells it.
MEASURED void stretches(size_t room, size_t size) {
    keep(alloca(room));
    shared(size);
    keep(NULL);
}

// 100 blocks of 3 bytes.
MEASURED void shallow(size_t room) {
    stretches(room, 3);
    keep(NULL);
}

// 100 blocks of 4 bytes. GCC finds its caller through a word that it saved.
MEASURED void realigns(size_t room) {
    _Alignas(128) char aligned[128];
    keep(aligned);
    keep(alloca(room));
    stretches(room, 4);
    keep(NULL);
}

// 2^17 - 1 blocks of 16 bytes, each on a stack of its own.
MEASURED void branches(int depth) {
    leaf(16);
    if (depth > 0) {
        branches(depth - 1);
        keep(NULL);
        branches(depth - 1);
    }
    keep(NULL);
}

// DEPTH blocks of 5 bytes.
MEASURED void descends(int depth) {
    leaf(5);
    if (depth > 1)
        descends(depth - 1);
    keep(NULL);
}

// 6 bytes, on another stack.
MEASURED void handles(int number) {
    leaf(6);
    keep(NULL);
}

MEASURED void is_interrupted(void) {
    static char stack[1 << 16];
    sigaltstack(&(stack_t){stack, 0, sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handles, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    keep(NULL);
}

static ucontext_t outside, inside;

// 10 blocks of 7 bytes.
MEASURED void coroutine(void) {
    for (;;) {
        leaf(7);
        swapcontext(&inside, &outside);
    }
}

// 10 blocks of 8 bytes.
MEASURED void switches(void) {
    static char stack[1 << 16];
    getcontext(&inside);
    inside.uc_stack = (stack_t){stack, 0, sizeof stack};
    makecontext(&inside, coroutine, 0);
    for (int i = 0; i < 10; i++) {
        swapcontext(&outside, &inside);
        leaf(8);
    }
}

// Has no unwind rule, and leaves a frame pointer that leads into no memory.
void undescribed(void (*function)(size_t), size_t size);
__asm__(".text\n"
        ".type undescribed, @function\n"
        "undescribed: push %rbp\n"
        "lea 0x80000(%rsp), %rbp\n"
        "mov %rdi, %rax\n"
        "mov %rsi, %rdi\n"
        "call *%rax\n"
        "pop %rbp\n"
        "ret\n"
        ".size undescribed, . - undescribed");

int main(void) {
    for (int i = 0; i < ROUNDS; i++) {
        left();
        right();
    }
    for (size_t i = 0; i < 100; i++) {
        shallow(16 * (i % 20));
        realigns(16 * (i % 7));
    }
    branches(16);
    descends(DEPTH);
    is_interrupted();
    switches();
    undescribed(shared, 9);
    return 0;
}
