// Works and waits in known functions, and prints each one's nanoseconds by its thread's own clocks:
// "NAME RUNNING ELAPSED". The argument chooses what it does.
#include "spin.h"

#include <alloca.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    const char *name;
    void (*run)(void);
    double running, elapsed;
} Part;

static int zeros;

static double wall_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) void count_to(int steps) {
    for (volatile int i = 0; i < steps; i++)
        continue;
}

APART static void heavy(void) {
    spin(0.003);
}

APART static void light(void) {
    spin(0.001);
}

APART static void in_program(void) {
    count_to(100000);
}

APART static void in_kernel(void) {
    static char buffer[1 << 20];
    for (int i = 0; i < 4; i++)
        if (read(zeros, buffer, sizeof buffer) != sizeof buffer)
            _exit(1);
}

APART static void long_nap(void) {
    usleep(3000);
    STAY();
}

// Its frame can be found only through the frame pointer, and holds stale return addresses.
APART static void short_naps(void) {
    char *room = alloca(512 + zeros);
    __asm__ volatile("" : : "r"(room) : "memory");
    for (int i = 0; i < 10; i++)
        usleep(100);
}

static void alternate(Part *parts, int count, double seconds) {
    for (double used = 0; used < seconds;)
        for (Part *part = parts; part < parts + count; part++) {
            double running = cpu_seconds(), elapsed = wall_seconds();
            part->run();
            part->elapsed += wall_seconds() - elapsed;
            part->running += cpu_seconds() - running;
            used += part->run == long_nap ? 0.005 : cpu_seconds() - running;
        }
    for (Part *part = parts; part < parts + count; part++)
        printf("%s %.0f %.0f\n", part->name, part->running * 1e9, part->elapsed * 1e9);
}

APART static void *idle(void *unused) {
    pause();
    return unused;
}

APART static void *wakes_late(void *unused) {
    usleep(150000);
    alternate((Part[]){{.name = "heavy", heavy}}, 1, 0.15);
    return unused;
}

APART static void *brief(void *unused) {
    count_to(30000);
    return unused;
}

// Adds the thread's CPU time from `since` on to `*sum`, and returns its clock.
static double lap(double *sum, double since) {
    double now = cpu_seconds();
    *sum += now - since;
    return now;
}

APART static void opening(double until) {
    while (cpu_seconds() < until)
        count_to(5000);
}

APART static void closing(double until) {
    while (cpu_seconds() < until)
        count_to(6000); // Not as in opening(), or the compiler would make them one.
}

APART static void *task(void *parts) {
    double length = 0.0004 + 0.0005 * drand48(), start = cpu_seconds();
    opening(start + length / 2);
    start = lap(&((Part *)parts)[0].running, start);
    closing(start + length / 2);
    lap(&((Part *)parts)[1].running, start);
    return NULL;
}

// Each task has a thread of its own, which runs for less than a millisecond.
static void run_tasks(void) {
    Part parts[] = {{.name = "opening"}, {.name = "closing"}};
    for (int i = 0; i < 1500; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, task, parts);
        pthread_join(thread, NULL);
    }
    for (Part *part = parts; part < parts + 2; part++)
        printf("%s %.0f 0\n", part->name, part->running * 1e9);
}

static inline __attribute__((always_inline)) void compute(int steps) {
    for (unsigned i = 0, x = 1; i < (unsigned)steps; i++) {
        x = x * x + i;
        __asm__ volatile("" : "+r"(x));
    }
}

APART static void between_calls(void) {
    compute(500);
}

APART static void without_calls(void) {
    for (int i = 0; i < 1000; i++)
        compute(500);
}

APART static void with_calls(void) {
    for (int i = 0; i < 1000; i++) {
        between_calls();
        getppid();
    }
}

APART static void with_faults(void) {
    enum { PAGE = 4096, SIZE = 1000 * PAGE };
    char *memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, SIZE, MADV_NOHUGEPAGE);
    for (volatile char *at = memory; at < memory + SIZE; at += PAGE) {
        between_calls();
        *at = 1;
    }
    munmap(memory, SIZE);
}

static sem_t asked, answered;

APART static void answer(void) {
    compute(10000);
}

APART static void *serve(void *unused) {
    while (sem_wait(&asked) == 0) {
        answer();
        sem_post(&answered);
    }
    return unused;
}

APART static void without_asking(void) {
    for (int i = 0; i < 100; i++)
        compute(10000);
}

APART static void ask(void) {
    for (int i = 0; i < 100; i++) {
        sem_post(&asked);
        sem_wait(&answered);
    }
}

static void print_process(const char *name) {
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    printf("%s %.0f 0\n", name, (double)used.tv_sec * 1e9 + (double)used.tv_nsec);
}

int main(int argc, char **argv) {
    const char *choice = argc > 1 ? argv[1] : "";
    pthread_t thread;
    zeros = open("/dev/zero", O_RDONLY);
    if (strcmp(choice, "work") == 0) {
        alternate((Part[]){{.name = "heavy", heavy}, {.name = "light", light}}, 2, 0.3);
    } else if (strcmp(choice, "kernel") == 0) {
        alternate((Part[]){{.name = "in_kernel", in_kernel}, {.name = "in_program", in_program}}, 2,
                  0.3);
    } else if (strcmp(choice, "naps") == 0) {
        alternate((Part[]){{.name = "long_nap", long_nap}, {.name = "short_naps", short_naps}}, 2,
                  0.4);
    } else if (strcmp(choice, "idle") == 0) {
        for (int i = 0; i < 300; i++)
            pthread_create(&thread, NULL, idle, NULL);
        pthread_create(&thread, NULL, wakes_late, NULL);
        pthread_join(thread, NULL);
    } else if (strcmp(choice, "calls") == 0) {
        alternate(
            (Part[]){{.name = "without_calls", without_calls}, {.name = "with_calls", with_calls}},
            2, 0.4);
    } else if (strcmp(choice, "faults") == 0) {
        alternate((Part[]){{.name = "without_calls", without_calls},
                           {.name = "with_faults", with_faults}},
                  2, 0.6);
    } else if (strcmp(choice, "bursts") == 0) {
        sem_init(&asked, 0, 0);
        sem_init(&answered, 0, 0);
        pthread_create(&thread, NULL, serve, NULL);
        alternate((Part[]){{.name = "without_asking", without_asking}, {.name = "ask", ask}}, 2,
                  0.4);
    } else if (strcmp(choice, "tasks") == 0) {
        run_tasks();
    } else {
        for (int i = 0; i < 400; i++) {
            pthread_create(&thread, NULL, brief, NULL);
            pthread_join(thread, NULL);
        }
    }
    print_process("process");
    return 0;
}
