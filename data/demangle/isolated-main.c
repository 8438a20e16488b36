// The program that answers isolated.c. A symbol that takes too much time, memory or stack ends it.
#include "data/demangle/libiberty.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

// The time is the processor's, so a busy machine changes no name.
enum { PATIENCE_US = 20 * 1000, PATIENCE_US_PER_BYTE = 10, MOST_MEMORY = 512 << 20 };

static void end_after(gsize microseconds) {
    struct timeval time = {(time_t)(microseconds / G_USEC_PER_SEC),
                           (suseconds_t)(microseconds % G_USEC_PER_SEC)};
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = time}, NULL);
}

int main(void) {
    setsid();                  // Ctrl+C ends a recording, whose names are needed afterwards.
    prctl(PR_SET_DUMPABLE, 0); // A crash leaves no core file.
    setrlimit(RLIMIT_AS, &(struct rlimit){MOST_MEMORY, MOST_MEMORY});
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    (void)signal(SIGPROF, SIG_DFL);

    g_autofree char *request = NULL;
    size_t capacity = 0;
    for (gssize size; (size = getdelim(&request, &capacity, '\0', stdin)) > 1;) {
        end_after(PATIENCE_US + PATIENCE_US_PER_BYTE * size);
        g_autofree char *name = tt_libiberty_demangle(request + 1, request[0] - '0');
        end_after(0);
        if (printf("%s%c", name ? name : "", '\0') < 0 || fflush(stdout) != 0)
            return 1;
    }
    return 0;
}
