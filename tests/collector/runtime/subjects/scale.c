// Does one kind of work as often as asked, then prints how many kilobytes it has in memory.
#include "../../programs/common.h"
#include <pthread.h>
#include <string.h>

static pthread_barrier_t gathered;

COUNTED void leaf(void) {
    KEEP(0);
}

COUNTED void *work(void *unused) {
    leaf();
    return (void *)KEEP(0);
}

COUNTED void *gather(void *unused) {
    leaf();
    pthread_barrier_wait(&gathered);
    return NULL;
}

// Three functions that call one another in an order that never repeats.
COUNTED void tangle(unsigned long *seed, int depth);

#define TANGLED(name)                                                                              \
    COUNTED void name(unsigned long *seed, int depth) {                                            \
        tangle(seed, depth);                                                                       \
        BARRIER();                                                                                 \
    }

TANGLED(red)
TANGLED(green)
TANGLED(blue)

COUNTED void tangle(unsigned long *seed, int depth) {
    static void (*const next[])(unsigned long *, int) = {red, green, blue};
    *seed = *seed * 6364136223846793005U + 1;
    if (depth > 0)
        next[(*seed >> 40) % 3](seed, depth - 1);
    BARRIER();
}

static void run_threads(void *(*body)(void *), int together) {
    static pthread_t threads[4096];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
    pthread_barrier_init(&gathered, NULL, together);
    for (int i = 0; i < together; i++)
        CHECK(pthread_create(&threads[i], &small, body, NULL) == 0);
    for (int i = 0; i < together; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

static void run_process(void) {
    pid_t child = fork();
    if (child == 0)
        _exit(work(NULL) != NULL);
    AWAIT(child);
}

static long kilobytes(void) {
    char line[256];
    long sum = 0;
    FILE *status = fopen("/proc/self/smaps", "r");
    for (int shared = 0; status && fgets(line, sizeof line, status);) {
        shared |= strstr(line, "/SYSV") != NULL;
        if (strncmp(line, shared ? "Rss:" : "Anonymous:", shared ? 4 : 10) == 0) {
            sum += strtol(strchr(line, ':') + 1, NULL, 10);
            shared = 0;
        }
    }
    return sum;
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    int count = (int)strtol(argv[2], NULL, 10);
    unsigned long seed = 1;
    int calls = !strcmp(argv[1], "calls"), threads = !strcmp(argv[1], "threads");
    int processes = !strcmp(argv[1], "processes"), recursion = !strcmp(argv[1], "recursion");
    for (int i = 0; i < count; i++)
        if (calls)
            work(NULL);
        else if (threads)
            run_threads(work, 1);
        else if (processes)
            run_process();
        else if (recursion)
            tangle(&seed, 40);
    if (!strcmp(argv[1], "crowd"))
        run_threads(gather, count);
    printf("%ld\n", kilobytes());
    return 0;
}
