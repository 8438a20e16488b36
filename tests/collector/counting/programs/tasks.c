// Threads, children and signal handlers that all run one call site once it is only counted.
#include "hot.h"

#include <signal.h>
#include <sys/syscall.h>

static volatile long handled;

static void *work(void *unused) {
    repeat(HOT);
    return NULL;
}

static void threads(int count, int at_once) {
    pthread_t ids[8];
    for (int done = 0; done < count; done += at_once) {
        for (int i = 0; i < at_once; i++)
            ids[i] = start(work);
        repeat(HOT);
        for (int i = 0; i < at_once; i++)
            CHECK(pthread_join(ids[i], NULL) == 0);
    }
}

COUNTED long by_instruction(void) {
    long result = SYS_fork;
    __asm__ volatile("syscall" : "+a"(result) : : "rcx", "r11", "memory");
    leaf();
    return result;
}

// The child goes on in the middle of counted code, with its parent's counters at hand.
static void children(void) {
    for (int way = 0; way < 3; way++) {
        long child = way == 0 ? fork() : way == 1 ? syscall(SYS_fork) : by_instruction();
        repeat(10L * HOT);
        if (child == 0)
            _exit(0);
        AWAIT((pid_t)child);
    }
}

// The child first comes to the runtime long after its parent has ended.
COUNTED void orphan(void) {
    long result = SYS_fork;
    __asm__ volatile("syscall" : "+a"(result) : : "rcx", "r11", "memory");
    if (result != 0)
        _exit(0);
    result = SYS_nanosleep;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(&(struct timespec){.tv_nsec = 200000000}), "S"(0)
                     : "rcx", "r11", "memory");
    leaf();
    BARRIER();
}

static void on_alarm(int number) {
    repeat(50000);
    handled++;
    ualarm(200, 0);
}

static void signals(void) {
    CHECK(signal(SIGALRM, on_alarm) != SIG_ERR);
    ualarm(200, 0);
    repeat(30L * HOT);
    CHECK(signal(SIGALRM, SIG_IGN) != SIG_ERR);
    printf("%ld\n", handled);
}

// The calls in the first slots of the thread's block. See protocol/counter.h.
static long calls_in_slots(void) {
    long calls = 0;
    for (long offset = 0; offset < 4096; offset += 8) {
        unsigned long word;
        __asm__ volatile("mov %%gs:(%1), %0" : "=r"(word) : "r"(offset));
        calls += (long)(word >> 32);
    }
    return calls;
}

int main(int argc, char **argv) {
    if (strcmp(argv[1], "signals") == 0) {
        signals();
        return 0;
    }
    repeat(HOT);
    if (strcmp(argv[1], "threads") == 0)
        threads(16, 8);
    if (strcmp(argv[1], "children") == 0)
        children();
    if (strcmp(argv[1], "orphan") == 0)
        orphan();
    if (strcmp(argv[1], "slots") == 0) {
        repeat(9L * HOT);
        printf("%ld\n", calls_in_slots());
    }
    if (strcmp(argv[1], "long") == 0)
        repeat(299L * HOT);
    if (strcmp(argv[1], "longest") == 0)
        repeat(1099L * HOT);
    for (int i = 2; strcmp(argv[1], "commands") == 0 && i < argc; i++) {
        long child = fork();
        if (child == 0)
            _exit(execl("/bin/sh", "sh", "-c", argv[i], NULL));
        AWAIT((pid_t)child);
        repeat(HOT);
    }
    if (strcmp(argv[1], "killed") == 0) {
        repeat(234567);
        raise(SIGKILL);
    }
    return 0;
}
