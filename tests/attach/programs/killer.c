// Preloaded into Ticktree, this kills it just after a chosen step of its work on another process.
//
// KILL_AT numbers the calls of ptrace that change something; with 0, their count is printed.
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <unistd.h>

static long steps;

long killing_ptrace(int request, pid_t id, void *address, void *data) __asm__("ptrace");

long killing_ptrace(int request, pid_t id, void *address, void *data) {
    long (*real)(int, pid_t, void *, void *) = dlsym(RTLD_NEXT, "ptrace");
    const char *chosen = getenv("KILL_AT");
    long result = real(request, id, address, data);
    if (request != PTRACE_GETREGS && request != PTRACE_GETSIGMASK &&
        request != PTRACE_GET_RSEQ_CONFIGURATION && chosen && ++steps == atol(chosen))
        kill(getpid(), SIGKILL);
    return result;
}

__attribute__((destructor)) static void tell(void) {
    dprintf(1, "%ld\n", steps);
}
