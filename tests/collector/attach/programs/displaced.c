// Two threads stand within the first five bytes of a function: one in a system call, and one under
// a signal handler that interrupted that call. Each command lets both go on and come back there.
#include "subject.h"

#include <semaphore.h>
#include <signal.h>

// read(), with its system call at byte 2.
long bare_read(int descriptor, char *byte, size_t size);
__asm__(".text\n .p2align 4\n"
        "bare_read: .cfi_startproc\n"
        "xor %eax, %eax\n syscall\n nop\n add $1, %rax\n sub $1, %rax\n ret\n"
        ".cfi_endproc\n .type bare_read, @function\n .size bare_read, . - bare_read\n");

static int plain[2], interrupted[2], handler[2];
static volatile pid_t ids[2];
static pthread_t second;
static sem_t passed, handling;

static void hold(int number) {
    char byte;
    sem_post(&handling);
    REQUIRE(read(handler[0], &byte, 1) == 1);
}

static void *stand(int descriptor, volatile pid_t *id) {
    *id = gettid();
    for (char byte;; sem_post(&passed))
        REQUIRE(bare_read(descriptor, &byte, 1) == 1 && byte == 'x');
    return NULL;
}

static void *stand_plainly(void *unused) {
    return stand(plain[0], &ids[0]);
}

static void *stand_interrupted(void *unused) {
    return stand(interrupted[0], &ids[1]);
}

static void await_read(const volatile pid_t *id) {
    for (char text[2] = ""; text[0] != '0' || text[1] != ' '; usleep(200)) {
        char path[64];
        snprintf(path, sizeof path, "/proc/self/task/%d/syscall", *id);
        FILE *file = fopen(path, "r");
        if (file)
            REQUIRE(fread(text, 1, 2, file) == 2 && fclose(file) == 0);
    }
}

static void take_places(void) {
    await_read(&ids[0]);
    await_read(&ids[1]);
    pthread_kill(second, SIGUSR1);
    REQUIRE(sem_wait(&handling) == 0);
}

static void command(char byte) {
    REQUIRE(write(plain[1], "x", 1) == 1 && write(interrupted[1], "x", 1) == 1);
    REQUIRE(write(handler[1], "x", 1) == 1);
    REQUIRE(sem_wait(&passed) == 0 && sem_wait(&passed) == 0);
    take_places();
}

int main(void) {
    REQUIRE(pipe(plain) == 0 && pipe(interrupted) == 0 && pipe(handler) == 0);
    REQUIRE(signal(SIGUSR1, hold) != SIG_ERR);
    sem_init(&passed, 0, 0);
    sem_init(&handling, 0, 0);
    start(stand_plainly);
    second = start(stand_interrupted);
    take_places();
    while (serve_one(command))
        continue;
    return 0;
}
