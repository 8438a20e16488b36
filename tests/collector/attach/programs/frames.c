// Serves its input from within nested calls. Commands: 'r' returns from the inner ones, 'f' forks a
// child that serves from now on, and 'x' executes cat.
#include "subject.h"

#include <sys/wait.h>

static volatile int returning;

static void command(char byte) {
    returning = byte == 'r';
    if (byte == 'x') {
        REQUIRE(write(1, &byte, 1) == 1);
        execlp("cat", "cat", NULL);
    }
    int status;
    if (byte == 'f' && fork() != 0)
        _exit(wait(&status) > 0 && status == 0 ? 0 : 99);
}

MEASURED static void inner(void) {
    while (!returning)
        if (!serve_one(command))
            exit(0);
}

MEASURED static void outer(void) {
    inner();
    returning = 0;
}

MEASURED static void later(void) {
    while (serve_one(command))
        continue;
}

MEASURED static void *idle(void *unused) {
    pause();
    return unused;
}

int main(void) {
    start(idle);
    outer();
    later();
    return 0;
}
