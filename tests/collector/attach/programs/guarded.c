// Serves its input after making itself hard to attach to, in the way that its argument names,
// and after loading the library that a second one names. The command "f" installs a filter later.
#include "subject.h"

#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

static void forbid(int call) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
}

static void obey(char command) {
    if (command == 'f')
        forbid(SYS_getpid);
}

int main(int argc, char **argv) {
    const char *way = argc > 1 ? argv[1] : "";
    if (strcmp(way, "traced") == 0)
        REQUIRE(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0);
    if (strcmp(way, "filtered") == 0)
        forbid(SYS_shmat);
    if (strcmp(way, "mildly-filtered") == 0)
        forbid(SYS_madvise);
    if (strcmp(way, "private") == 0)
        REQUIRE(prctl(PR_SET_DUMPABLE, 0) == 0);
    if (argc > 2)
        REQUIRE(dlopen(argv[2], RTLD_LAZY));
    while (serve_one(obey))
        continue;
    return 0;
}
