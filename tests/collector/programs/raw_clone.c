// Clones made by the system call itself. One is a fork, which is measured. The other shares memory
// and thread-local storage with its parent, and runs beside it.
// expect calls main 1
// expect calls after_fork 2
// expect calls descend 0
// expect exit 0
#include "common.h"
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>

COUNTED void after_fork(void) {
    KEEP(0);
}

COUNTED long descend(long depth) {
    return depth ? KEEP(descend(depth - 1) + 1) : 0;
}

COUNTED void work(void) {
    for (int i = 0; i < 20000; i++)
        CHECK(descend(i % 200) == i % 200);
}

COUNTED pid_t start_process(void) {
    long child = SYS_clone;
    __asm__ volatile("syscall" : "+a"(child) : "D"(SIGCHLD), "S"(0) : "rcx", "r11", "memory");
    return (pid_t)child;
}

COUNTED pid_t start_task(void (*function)(void), char *stack, long flags) {
    long child = SYS_clone;
    __asm__ volatile("syscall; test %%rax, %%rax; jnz 1f\n"
                     "call *%%rbx; xor %%edi, %%edi; mov %[exit], %%eax; syscall\n"
                     "1:"
                     : "+a"(child)
                     : "D"(flags), "S"(stack), "b"(function), [exit] "i"(SYS_exit)
                     : "rcx", "r11", "memory");
    return (pid_t)child;
}

int main(void) {
    static _Alignas(16) char stack[1 << 18];
    pid_t child = start_process();
    after_fork();
    if (child == 0)
        _exit(0);
    AWAIT(child);
    child = start_task(work, stack + sizeof stack, KEEP(CLONE_VM | SIGCHLD));
    work();
    AWAIT(child);
    return 0;
}
