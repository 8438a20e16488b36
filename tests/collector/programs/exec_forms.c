// Every way to start a program. Each child prints its arguments, environment, descriptors and
// signal mask, which must be as they are alone.
// expect calls main 16
// expect calls show 15
// expect edge main start 15
// expect edge main after_failure 1
// expect exit 0
#include "common.h"
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/time.h>

enum { EXECS = 11, WAYS = 15 };

COUNTED void after_failure(void) {
    KEEP(0);
}

COUNTED void show(char **argv) {
    for (; *argv; argv++)
        printf("argument %s\n", *argv);
    for (char **entry = environ; *entry; entry++)
        printf("variable %s\n", *entry);
    for (int descriptor = 0; descriptor < 256; descriptor++)
        if (fcntl(descriptor, F_GETFD) >= 0)
            printf("descriptor %d\n", descriptor);
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    for (int number = 1; number < 32; number++)
        if (sigismember(&mask, number))
            printf("blocked %d\n", number);
}

COUNTED void replace(int way, char *path, char **argv) {
    char *own[] = {"ONE=1", "LD_PRELOAD=libm.so.6", "TWO=2", NULL}, *name = argv[0];
    switch (way) {
    case 0:
        execv(path, argv);
        break;
    case 1:
        execve(path, argv, own);
        break;
    case 2:
        execvp(name, argv);
        break;
    case 3:
        execvpe(name, argv, own);
        break;
    case 4:
        execl(path, name, "a", "b c", NULL);
        break;
    case 5:
        execle(path, name, "a", NULL, own);
        break;
    case 6:
        execlp(name, name, "a", NULL);
        break;
    case 7:
        fexecve(open(path, O_RDONLY | O_CLOEXEC), argv, own);
        break;
    case 8:
        execveat(open(getenv("PATH"), O_PATH | O_CLOEXEC), name, argv, own, 0);
        break;
    case 9:
        execve(path, argv, (char *[]){"LD_PRELOAD=", NULL});
        break;
    default:
        clearenv();
        closefrom(3);
        execv(path, argv);
    }
    _exit(98);
}

COUNTED void start(int way, char *path) {
    char *argv[] = {"exec_forms", "it's", "", NULL}, line[256];
    const char *command = "exec_forms \"it's\" '$0' \"$0\" $#";
    pid_t child;
    if (way < EXECS) {
        if ((child = fork()) == 0)
            replace(way, path, argv);
        AWAIT(child);
    } else if (way == EXECS) {
        CHECK(posix_spawn(&child, path, NULL, NULL, argv, environ) == 0);
        AWAIT(child);
    } else if (way == EXECS + 1) {
        CHECK(posix_spawnp(&child, argv[0], NULL, NULL, argv, (char *[]){NULL}) == 0);
        AWAIT(child);
    } else if (way == EXECS + 2) {
        CHECK(system(command) == 0 && system(NULL) && system("exit 3") == 3 << 8);
    } else {
        FILE *output = popen(command, "r");
        while (output && fgets(line, sizeof line, output))
            fputs(line, stdout);
        CHECK(output && pclose(output) == 0);
    }
}

int main(int argc, char **argv) {
    if (argc > 1) {
        show(argv);
        return 0;
    }
    // The timer of a -pg build would outlive an exec.
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    clearenv();
    setenv("PATH", dirname(strdupa(argv[0])), 1);
    sigset_t mask = {0};
    sigaddset(&mask, SIGUSR1);
    sigprocmask(SIG_BLOCK, &mask, NULL);
    CHECK(execlp("no such program", "", NULL) == -1 && errno == ENOENT);
    CHECK(execl("/", "", NULL) == -1 && errno == EACCES);
    after_failure();
    for (int way = 0; way < WAYS; way++)
        start(way, argv[0]);
    return 0;
}
