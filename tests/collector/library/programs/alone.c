// For running by itself. Calls: work 2, leaf 10, and as much again in a child. It exits with 3,
// or with 9 if it has seen a child, a signal or a descriptor that is not its own.
// Usage: alone [name LOG DEF | crash | fork | daemon | close].
#include <ticktree.h>

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int sink;

static void leaf(void) {
    sink++;
}

static void work(void) {
    for (int i = 0; i < 5; i++)
        leaf();
}

static void work_twice(void) {
    work();
    work();
}

// It runs before the first instrumented call, so a SIGCHLD from the start would stay pending.
__attribute__((constructor, no_instrument_function)) static void block_signals(void) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    errno = EDOM;
}

static int is_disturbed(void) {
    sigset_t pending;
    sigpending(&pending);
    return errno != EDOM || sigismember(&pending, SIGCHLD) || fcntl(3, F_GETFD) >= 0 ||
           fcntl(4, F_GETFD) >= 0 || waitpid(-1, NULL, WNOHANG | __WALL) >= 0;
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    char byte;
    if (is_disturbed())
        return 9;
    if (strcmp(mode, "name") == 0) {
        ticktree_set_log_file(argv[2]);
        ticktree_set_def_file(argv[3]);
    }
    if (strcmp(mode, "close") == 0 && (chdir("/") != 0 || close_range(0, ~0U, 0) != 0))
        return 1;
    if (strcmp(mode, "fork") == 0 && fork() > 0)
        wait(NULL);
    // The daemon works once its standard input ends.
    if (strcmp(mode, "daemon") == 0 && fork() == 0 && read(STDIN_FILENO, &byte, 1) != 0)
        return 1;
    work_twice();
    if (strcmp(mode, "crash") == 0)
        raise(SIGKILL);
    printf("done\n");
    return 3;
}
