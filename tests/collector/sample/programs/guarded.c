// Does, between bursts of work, what a tracer could spoil. The argument chooses what. It exits with
// 0 if all went as it does without one.
#include "spin.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void work(int round) {
    for (volatile int i = 0; i < 20000 + round * 7919 % 40000; i++)
        continue;
}

static int sleep_in_a_sandbox(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_restart_syscall, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) != 0)
        return 1;
    for (int round = 0; round < 1500; round++) {
        work(round);
        if (usleep(1) != 0)
            return 1;
    }
    return 0;
}

static int succeeds(pid_t child) {
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

// Runs `path` many times. It is to be this program, but setuid.
static int run_privileged(const char *path) {
    for (int round = 0; round < 150; round++) {
        pid_t child = fork();
        if (child == 0) {
            work(round);
            execl(path, path, "privileged", NULL);
            _exit(1);
        }
        if (!succeeds(child))
            return 1;
    }
    return 0;
}

static pid_t start_worker(void) {
    pid_t child = fork();
    if (child != 0)
        return child;
    for (;;)
        work(0);
}

static int stop_and_continue(void) {
    pid_t child = start_worker();
    int failures = 0;
    for (int round = 0, status; round < 100; round++) {
        usleep(500);
        kill(child, SIGSTOP);
        failures += waitpid(child, &status, WUNTRACED) != child || !WIFSTOPPED(status) ||
                    WSTOPSIG(status) != SIGSTOP;
        kill(child, SIGCONT);
        failures += waitpid(child, &status, WCONTINUED) != child || !WIFCONTINUED(status);
    }
    kill(child, SIGKILL);
    return failures > 0;
}

#ifdef DEBUGGER
static int trace_children(void) {
    pid_t child = start_worker();
    int failures = 0;
    for (int round = 0; round < 200; round++) {
        usleep(300);
        failures += ptrace(PTRACE_ATTACH, child, NULL, NULL) != 0 ||
                    waitpid(child, NULL, 0) != child ||
                    ptrace(PTRACE_DETACH, child, NULL, NULL) != 0;
        pid_t other = fork();
        if (other == 0) {
            work(round);
            _exit(ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0);
        }
        failures += !succeeds(other);
    }
    kill(child, SIGKILL);
    return failures > 0;
}
#endif

int main(int argc, char **argv) {
    const char *choice = argc > 1 ? argv[1] : "";
#ifdef DEBUGGER
    return trace_children();
#endif
    if (strcmp(choice, "sandbox") == 0)
        return sleep_in_a_sandbox();
    if (strcmp(choice, "jobs") == 0)
        return stop_and_continue();
    if (strcmp(choice, "privileged") == 0)
        return geteuid() == getuid();
    return run_privileged(choice);
}
