// Stops itself at an instruction of its choice, in a prologue or a return sequence that patching
// moves. A command is that instruction's distance from `framed`, plus IN_HANDLER to stand there
// under a signal handler. The command IDLE does nothing.
#include "subject.h"

#include <signal.h>
#include <ucontext.h>

enum { IDLE = '.', IN_HANDLER = 128, TRAP_FLAG = 1 << 8 };

// Every instruction counts towards the result. No padding follows either function.
int framed(int number), brief(int number);
__asm__(".text\n .p2align 4\n"
        "framed: .cfi_startproc\n"
        "push %rbx\n .cfi_adjust_cfa_offset 8\n .cfi_offset rbx, -16\n" // 0
        "push %rbp\n .cfi_adjust_cfa_offset 8\n .cfi_offset rbp, -24\n" // 1
        "mov %edi, %ebx\n"                                              // 2
        "inc %ebx\n"                                                    // 4
        ".rept 12\n add $1, %rbx\n .endr\n"                             // 6
        "mov %ebx, %eax\n"                                              // 54
        "inc %eax\n"                                                    // 56
        "pop %rbp\n .cfi_adjust_cfa_offset -8\n .cfi_restore rbp\n"     // 58
        "pop %rbx\n .cfi_adjust_cfa_offset -8\n .cfi_restore rbx\n"     // 59
        "ret\n"                                                         // 60
        ".cfi_endproc\n .type framed, @function\n .size framed, . - framed\n"
        "brief: .cfi_startproc\n"
        "lea 1(%rdi), %eax\n" // 61
        "add %eax, %eax\n"    // 64
        "inc %eax\n"          // 66
        "ret\n"               // 68
        ".cfi_endproc\n .type brief, @function\n .size brief, . - brief\n");

static volatile int wanted;

// SIGTSTP is blocked here, so it stops the thread just as that is back at the instruction.
static void on_step(int number, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (registers[REG_RIP] - (greg_t)framed != wanted % IN_HANDLER)
        return;
    registers[REG_EFL] &= ~TRAP_FLAG;
    raise(wanted & IN_HANDLER ? SIGSTOP : SIGTSTP);
}

static void begin_stepping(int number, siginfo_t *info, void *context) {
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
}

MEASURED static void call_both(void) {
    REQUIRE(brief(framed(100)) == 231);
}

static void command(char byte) {
    wanted = (unsigned char)byte;
    if (wanted != IDLE)
        raise(SIGUSR1);
    call_both();
}

static void *idle(void *unused) {
    for (;;)
        pause();
}

static void handle_with(int number, void (*handler)(int, siginfo_t *, void *)) {
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO};
    sigaddset(&action.sa_mask, SIGTSTP);
    REQUIRE(sigaction(number, &action, NULL) == 0);
}

int main(void) {
    REQUIRE(setpgid(0, 0) == 0); // An orphaned group would ignore SIGTSTP.
    REQUIRE(signal(SIGTSTP, SIG_DFL) != SIG_ERR);
    handle_with(SIGTRAP, on_step);
    handle_with(SIGUSR1, begin_stepping);
    start(idle);
    while (serve_one(command))
        continue;
    return 0;
}
