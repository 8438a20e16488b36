// Children sleep in a nested call and then die, each in its own way. Open frames keep their time.
// expect edge doomed dying 8
// expect lasts dying 80
// expect lasts doomed 80
// expect edge dying endless 1
// expect processes 9
// expect exit 134
#include "common.h"
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>

COUNTED long endless(long depth) {
    return depth < 0 ? 0 : KEEP(endless(depth + 1) + 1);
}

COUNTED void dying(int way) {
    usleep(11000);
    switch (way) {
    case 0:
        abort();
    case 1:
        __builtin_trap();
    case 2:
        raise(SIGTERM);
        break;
    case 3:
        raise(SIGKILL);
        break;
    case 4:
        quick_exit(4);
    case 5:
        syscall(SYS_exit, 5);
        break;
    case 6:
        exit(6);
    default:
        endless(0);
    }
    BARRIER();
}

COUNTED void doomed(int way) {
    dying(way);
    BARRIER();
}

int main(void) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20});
    for (int way = 0; way < 8; way++) {
        int status;
        if (fork() == 0)
            doomed(way);
        CHECK(wait(&status) > 0);
        dprintf(STDOUT_FILENO, "way %d: status %d\n", way, status & ~WCOREFLAG);
    }
    abort();
}
