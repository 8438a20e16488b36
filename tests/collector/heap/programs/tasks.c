// Heaps that several threads or processes share or inherit. The argument names the case.
#include "heap.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>

enum { THREADS = 4, BLOCKS = 2000, TURNS = 20 };

static void *blocks[THREADS][BLOCKS];
static pthread_barrier_t barrier;

// In each turn every thread allocates its blocks, all at once, and then frees its neighbour's. So
// at the peak there are THREADS x BLOCKS of the largest size, 100 + TURNS - 1 bytes.
MEASURED void *trades(void *argument) {
    size_t own = (size_t)argument;
    for (int turn = 0; turn < TURNS; turn++) {
        for (int i = 0; i < BLOCKS; i++)
            blocks[own][i] = keep(malloc(100 + turn * 7 % TURNS));
        pthread_barrier_wait(&barrier);
        for (int i = 0; i < BLOCKS; i++)
            free(blocks[(own + 1) % THREADS][i]);
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

static void trade(void) {
    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, trades, (void *)i);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

// 300 threads have 100,000 bytes each, one after another, and leak 1.
MEASURED void *takes_turn(void *unused) {
    free(keep(malloc(100000)));
    return keep(malloc(1));
}

static void take_turns(void) {
    for (int i = 0; i < 300; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, takes_turn, NULL);
        pthread_join(thread, NULL);
    }
}

// 1,000 bytes, leaked by the parent alone.
MEASURED void *before_fork(void) {
    return keep(malloc(1000));
}

// 200 bytes, leaked.
MEASURED void in_child(void *inherited) {
    free(inherited);
    keep(malloc(200));
}

// 30 bytes, which are live when the process is killed.
MEASURED void after_exec(void) {
    keep(malloc(30));
    raise(SIGKILL);
}

static void start_child(char *program) {
    void *block = before_fork();
    if (fork() == 0) {
        in_child(block);
        execl(program, program, "killed", NULL);
    }
    wait(NULL);
}

static sigjmp_buf timeout;
static volatile int jumps;

static void jump_out(int number) {
    jumps++;
    siglongjmp(timeout, 1);
}

// 1,000 blocks of 11 bytes, leaked.
MEASURED void afterwards(void) {
    for (int i = 0; i < 1000; i++)
        keep(malloc(11));
}

// Small blocks come from a list of the thread's own, which a jump cannot leave locked.
static void jump_out_of_malloc(void) {
    void *spare[7];
    for (int i = 0; i < 7; i++)
        spare[i] = keep(malloc(200));
    for (int i = 0; i < 7; i++)
        free(spare[i]);
    signal(SIGALRM, jump_out);
    sigsetjmp(timeout, 1);
    if (jumps < 6) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 2000}, NULL);
        for (;;)
            free(keep(malloc(200)));
    }
    afterwards();
}

MEASURED void maps_arena(void) {
    keep(mmap(NULL, 8000000, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

// A million bytes in 100 blocks, from about 0.1 s to 0.2 s, and then 2 blocks of 1 byte.
MEASURED void swells(void) {
    usleep(100000);
    for (int i = 0; i < 100; i++)
        blocks[0][i] = keep(malloc(10000));
    usleep(100000);
    for (int i = 0; i < 100; i++)
        free(blocks[0][i]);
    usleep(100000);
    free(keep(malloc(1)));
    free(keep(malloc(1)));
}

int main(int argc, char **argv) {
    const char *which = argv[argc - 1];
    if (strcmp(which, "trade") == 0)
        trade();
    else if (strcmp(which, "turns") == 0)
        take_turns();
    else if (strcmp(which, "child") == 0)
        start_child(argv[0]);
    else if (strcmp(which, "killed") == 0)
        after_exec();
    else if (strcmp(which, "jump") == 0)
        jump_out_of_malloc();
    else if (strcmp(which, "arena") == 0)
        maps_arena();
    else if (strcmp(which, "swell") == 0)
        swells();
    return 0;
}
