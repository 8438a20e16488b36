// Threads that allocate, come and go, take signals and keep values in every kind of register.
#include "subject.h"

#include <malloc.h>
#include <signal.h>
#include <string.h>

enum { PATTERN = 0x5A5A1234 };

MEASURED static void churn(size_t size) {
    unsigned char *block = malloc(size);
    REQUIRE(block);
    memset(block, 3, size);
    __asm__ volatile("" : : "r"(block) : "memory");
    REQUIRE(block[0] == 3 && block[size - 1] == 3);
    free(block);
}

MEASURED static void *allocate(void *unused) {
    for (size_t i = 0;; i++)
        churn(1100 + i % 2000); // Too large for the thread's own cache, so it takes the lock.
    return unused;
}

MEASURED static void *visit(void *unused) {
    churn(100);
    return unused;
}

MEASURED static void *start_threads(void *unused) {
    for (;;) {
        pthread_join(start(visit), NULL);
        REQUIRE(usleep(500) == 0);
    }
    return unused;
}

// Returns 0 if the registers, the direction flag and the red zone kept their values over a wait.
long hold_registers(long pattern);
__asm__(".text\n"
        "hold_registers: .cfi_startproc\n"
        ".irp r, rbx, rbp, r12, r13, r14, r15\n push %\\r\n .cfi_adjust_cfa_offset 8\n"
        ".cfi_rel_offset \\r, 0\n .endr\n"
        ".irp r, rbx, rbp, rdx, r8, r9, r10, r12, r13, r14, r15\n mov %rdi, %\\r\n .endr\n"
        ".irp n, 0, 1, 7, 8, 15\n movq %rdi, %xmm\\n\n .endr\n"
        "mov %rdi, -8(%rsp)\n mov %rdi, -128(%rsp)\n fildq -8(%rsp)\n"
        "movq $0, -64(%rsp)\n movq $3000000, -56(%rsp)\n"
        "std\n lea -64(%rsp), %rdi\n xor %esi, %esi\n mov $35, %eax\n syscall\n" // nanosleep
        "fistpq -16(%rsp)\n"
        ".irp n, 0, 1, 7, 8, 15\n movq %xmm\\n, %rcx\n xor %rbx, %rcx\n or %rcx, %rax\n .endr\n"
        ".irp r, %rbp, %rdx, %r8, %r9, %r10, %r12, %r13, %r14, %r15, -8(%rsp), -16(%rsp), "
        "-128(%rsp)\n mov \\r, %rcx\n xor %rbx, %rcx\n or %rcx, %rax\n .endr\n"
        "pushf\n .cfi_adjust_cfa_offset 8\n pop %rcx\n .cfi_adjust_cfa_offset -8\n"
        "cld\n not %ecx\n and $0x400, %ecx\n or %rcx, %rax\n"
        ".irp r, r15, r14, r13, r12, rbp, rbx\n pop %\\r\n .cfi_adjust_cfa_offset -8\n .endr\n"
        "ret\n .cfi_endproc\n .type hold_registers, @function\n"
        ".size hold_registers, . - hold_registers\n");

MEASURED static void *keep_state(void *unused) {
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR2);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    for (;;) {
        errno = EDOM;
        REQUIRE(hold_registers(PATTERN) == 0);
        REQUIRE(errno == EDOM);
        pthread_sigmask(SIG_SETMASK, NULL, &mask);
        REQUIRE(sigismember(&mask, SIGUSR2) && !sigismember(&mask, SIGTERM));
    }
    return unused;
}

static volatile long received;

MEASURED static void receive(int number) {
    received = received + 1;
}

// A lost signal would leave this waiting, and the program would then not end.
static pthread_t receiver;
static volatile int ending;

MEASURED static void *send_signals(void *unused) {
    for (long sent = 1; !ending; sent++) {
        REQUIRE(pthread_kill(receiver, SIGRTMIN) == 0);
        while (received < sent)
            REQUIRE(usleep(200) == 0);
        REQUIRE(received == sent);
    }
    return unused;
}

int main(void) {
    mallopt(M_ARENA_MAX, 1);
    REQUIRE(signal(SIGRTMIN, receive) != SIG_ERR);
    start(keep_state); // As the first that waits, it is the one to load the runtime.
    receiver = start(allocate);
    start(allocate);
    start(start_threads);
    pthread_t sender = start(send_signals);
    while (serve_one(NULL))
        continue;
    ending = 1;
    pthread_join(sender, NULL);
    return 0;
}
