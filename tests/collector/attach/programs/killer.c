// Preloaded into Ticktree, this kills it just after a chosen step of its work on another process.
//
// KILL_AT numbers the calls of ptrace that change something; with 0, their count is printed.
// With KILL_IN_QUESTION it dies instead just as the runtime begins to wait for its first answer.
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <unistd.h>

static long steps;

static int is_timed_wait(const struct user_regs_struct *r) {
    return r->orig_rax == SYS_ppoll || r->orig_rax == SYS_futex_waitv ||
           (r->orig_rax == SYS_futex && r->rsi == FUTEX_WAIT && r->r10);
}

long killing_ptrace(int request, pid_t id, void *address, void *data) __asm__("ptrace");

long killing_ptrace(int request, pid_t id, void *address, void *data) {
    long (*real)(int, pid_t, void *, void *) = dlsym(RTLD_NEXT, "ptrace");
    const char *chosen = getenv("KILL_AT");
    long result = real(request, id, address, data);
    if (request != PTRACE_GETREGS && request != PTRACE_GETSIGMASK &&
        request != PTRACE_GET_RSEQ_CONFIGURATION && chosen && ++steps == atol(chosen))
        kill(getpid(), SIGKILL);
    if (request == PTRACE_GETREGS && getenv("KILL_IN_QUESTION") && is_timed_wait(data))
        kill(getpid(), SIGKILL);
    return result;
}

// Keeps the answer from coming first.
int slow_open(const char *path, int flags, mode_t mode) __asm__("open64");

int slow_open(const char *path, int flags, mode_t mode) {
    char thread[16] = "";
    prctl(PR_GET_NAME, thread);
    if (getenv("KILL_IN_QUESTION") && strcmp(thread, "service") == 0)
        sleep(1);
    return openat(AT_FDCWD, path, flags, mode);
}

__attribute__((destructor)) static void tell(void) {
    dprintf(1, "%ld\n", steps);
}
