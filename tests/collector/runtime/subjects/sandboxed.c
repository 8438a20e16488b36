// Usage: sandboxed WAY TASK. Installs, in that way, a seccomp filter that kills it for any system
// call that the task does not need. Each task calls `leaf` 1,000 times for each call of `work`.
#include "any-call.h"

#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define EACH(...) ((const int[]){__VA_ARGS__, -1})
#define THREADS                                                                                    \
    SYS_clone, SYS_clone3, SYS_mmap, SYS_mprotect, SYS_munmap, SYS_madvise, SYS_futex, SYS_rseq,   \
        SYS_set_robust_list, SYS_rt_sigprocmask, SYS_rt_sigaction, SYS_brk, SYS_getrandom
#define LOADING                                                                                    \
    SYS_openat, SYS_read, SYS_pread64, SYS_newfstatat, SYS_fstat, SYS_mmap, SYS_mprotect,          \
        SYS_munmap, SYS_close, SYS_brk, SYS_getrandom, SYS_getcwd

static const char *way;
static volatile bool confined;

COUNTED long leaf(long number) {
    return KEEP(number);
}

COUNTED void *work(void *unused) {
    for (int i = 0; i < 1000; i++)
        leaf(i);
    BARRIER();
    return unused;
}

COUNTED long descend(long depth) {
    return depth ? KEEP(descend(depth - 1)) + 1 : 0;
}

static void install(struct sock_fprog *filter) {
    long result = SYS_seccomp;
    if (!strcmp(way, "prctl"))
        result = prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter);
    else if (!strcmp(way, "strict"))
        result = prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
    else if (!strcmp(way, "wrapper"))
        result = any_call(KEEP(SYS_seccomp), SECCOMP_SET_MODE_FILTER, 0, (long)filter);
    else if (!strcmp(way, "inline"))
        __asm__ volatile("syscall"
                         : "=a"(result)
                         : "0"(SYS_seccomp), "D"(SECCOMP_SET_MODE_FILTER), "S"(0), "d"(filter)
                         : "rcx", "r11", "memory");
    else
        result = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                         strcmp(way, "tsync") ? 0 : SECCOMP_FILTER_FLAG_TSYNC, filter);
    CHECK(result == 0);
}

static void install_by_library(const int *calls, unsigned listed, unsigned others) {
    void *library = dlopen("libseccomp.so.2", RTLD_NOW);
    CHECK(library);
    void *(*init)(unsigned) = dlsym(library, "seccomp_init");
    int (*add)(void *, unsigned, int, unsigned, ...) = dlsym(library, "seccomp_rule_add");
    int (*load)(void *) = dlsym(library, "seccomp_load");
    void *context = init(others);
    for (; *calls >= 0; calls++)
        CHECK(add(context, listed, *calls, 0) == 0);
    CHECK(load(context) == 0);
}

static void confine(const int *calls, unsigned listed, unsigned others) {
    struct sock_filter steps[64] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)};
    unsigned short length = 1;
    for (const int *call = calls; *call >= 0; call++) {
        steps[length++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, *call, 0, 1);
        steps[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, listed);
    }
    steps[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, others);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    if (!strcmp(way, "libseccomp"))
        install_by_library(calls, listed, others);
    else
        install(&(struct sock_fprog){length, steps});
    confined = true;
}

#define ALLOW(...)                                                                                 \
    confine(EACH(SYS_write, SYS_exit, SYS_exit_group, __VA_ARGS__), SECCOMP_RET_ALLOW,             \
            SECCOMP_RET_KILL_PROCESS)
#define FORBID(...) confine(EACH(__VA_ARGS__), SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW)

static void *work_when_confined(void *unused) {
    while (!confined)
        continue;
    return work(unused);
}

static void *forbid_shared_memory(void *unused) {
    FORBID(SYS_shmat);
    return unused;
}

static void run_threads(int count, void *(*job)(void *), bool confine_meanwhile) {
    pthread_t threads[count];
    for (int i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, job, NULL) == 0);
    if (confine_meanwhile)
        ALLOW(SYS_futex, SYS_madvise, SYS_munmap, SYS_rt_sigprocmask, SYS_rseq,
              SYS_set_robust_list);
    for (int i = 0; i < count; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

static void run_child(char *program, char *task) {
    pid_t child = fork();
    if (!child) {
        if (task)
            execl(program, program, way, task, NULL);
        _exit(work(NULL) != NULL);
    }
    AWAIT(child);
}

static void run_task(char *program, const char *task) {
    if (!strcmp(task, "work")) {
        ALLOW(SYS_read);
        CHECK(descend(20000) == 20000);
    } else if (!strcmp(task, "old-threads")) {
        run_threads(4, work_when_confined, true);
    } else if (!strcmp(task, "new-threads")) {
        ALLOW(THREADS);
        run_threads(4, work, false);
    } else if (!strcmp(task, "fork")) {
        ALLOW(SYS_clone, SYS_wait4, SYS_set_robust_list);
        run_child(program, NULL);
    } else if (!strcmp(task, "bare-fork")) {
        ALLOW(SYS_clone, SYS_wait4);
        pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
        if (!child)
            _exit(work(NULL) != NULL);
        AWAIT(child);
    } else if (!strcmp(task, "plugin")) {
        ALLOW(LOADING);
        long (*plugin)(long) = dlsym(dlopen("./alpha.so", RTLD_NOW), "alpha_run");
        plugin(1);
    } else if (!strcmp(task, "exec")) {
        FORBID(SYS_madvise, SYS_futex, SYS_getpid, SYS_gettid, SYS_getrusage, SYS_ppoll);
        run_child(program, "exec-again");
    } else if (!strcmp(task, "exec-again")) {
        run_child(program, "none");
    } else if (!strcmp(task, "barred-exec")) {
        forbid_shared_memory(NULL);
        run_child(program, "none");
    } else if (!strcmp(task, "exec-beside")) {
        run_threads(1, forbid_shared_memory, false);
        run_child(program, "none");
    } else if (!strcmp(task, "refused")) {
        struct sock_filter kill_all = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS);
        CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, 8) == -1);
        CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, -1,
                      &(struct sock_fprog){1, &kill_all}) == -1);
        run_child(program, "none");
    }
}

int main(int argc, char **argv) {
    way = argv[1];
    if (!strcmp(way, "strict") && prctl(PR_GET_SECCOMP) != 0)
        return 77;
    run_task(argv[0], argv[2]);
    work(NULL);
    CHECK(write(1, "done\n", 5) == 5);
    return strcmp(way, "strict") ? 0 : (int)syscall(SYS_exit, 0);
}
