// A hot function faults past its first instructions, and the handler recovers by the address.
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <ucontext.h>

long load(const long *from);
extern const char load_faults_at[];
static volatile int recovered;

// The offset is data, as taking the instruction's address would keep it from being copied.
__asm__(".text\n.globl load\n.type load, @function\nload:\n.cfi_startproc\n"
        "mov $7, %eax\n add $1, %eax\n 1: mov (%rdi), %rax\n ret\n"
        ".cfi_endproc\n.size load, . - load\n"
        ".section .rodata\nload_faults_at: .byte 1b - load\n.text");

static void recover(int number, siginfo_t *info, void *context) {
    greg_t *pc = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    recovered += *pc == (greg_t)load + *load_faults_at;
    *pc += 3;
}

int main(void) {
    struct sigaction action = {.sa_sigaction = recover, .sa_flags = SA_SIGINFO}, installed;
    sigaction(SIGSEGV, &action, NULL);
    long value = 0;
    for (int i = 0; i < 1001000; i++)
        load(i < 1000000 ? &value : NULL);
    sigaction(SIGSEGV, NULL, &installed);
    printf("%d %d\n", recovered, installed.sa_sigaction == recover);
    return 0;
}
