// Makes calls when it is told to, so that a test knows the exact counts at any moment.
//
// Each line of input is "a N" or "b N" to call alpha or beta N times, "m 0" to call forty other
// functions, "i 0" to ignore SIGTERM, "s 0" to spin for good, "r 0" to resume the recording,
// or "x N" to exit with status N.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

void ticktree_resume(void) __attribute__((weak)); // From the preloaded runtime.

static volatile int sink;

#define FUNCTION(name)                                                                             \
    __attribute__((noinline)) static void name(void) {                                             \
        sink++;                                                                                    \
    }
#define FOUR(each, name) each(name##0) each(name##1) each(name##2) each(name##3)
#define TWENTY(each, name)                                                                         \
    FOUR(each, name##0)                                                                            \
    FOUR(each, name##1) FOUR(each, name##2) FOUR(each, name##3) FOUR(each, name##4)
#define FORTY(each) TWENTY(each, many0) TWENTY(each, many1)
#define CALL(name) name();

FUNCTION(alpha)
FUNCTION(beta)
FORTY(FUNCTION)

__attribute__((noinline)) static void obey(char order, long number) {
    for (long i = 0; i < number && (order == 'a' || order == 'b'); i++)
        (order == 'a' ? alpha : beta)();
    if (order == 'm') {
        FORTY(CALL)
    }
    if (order == 'r')
        ticktree_resume();
    if (order == 'i')
        signal(SIGTERM, SIG_IGN);
    while (order == 's' && sink != -1) {
        alpha();
        sink = 0;
    }
    if (order == 'x')
        exit((int)number);
}

int main(int argc, char **argv) {
    char line[256];
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    for (int i = 1; i < argc; i++)
        printf("argument <%s>\n", argv[i]);
    const char *greeting = getenv("GREETING");
    printf("greeting <%s>\n", greeting ? greeting : "");
    printf("folder <%s>\nready\n", getcwd(line, sizeof line));
    for (int done = 1; fflush(stdout) == 0 && fgets(line, sizeof line, stdin); done++) {
        obey(line[0], strtol(line + 1, NULL, 10));
        printf("done %d\n", done);
    }
    return 0;
}
