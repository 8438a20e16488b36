// Works in the same few functions until it is stopped, and in one more once the file "more" exists.
#include <unistd.h>

__attribute__((noinline)) static void step(void) {
    for (volatile int i = 0; i < 2000000; i++)
        continue;
    usleep(3000);
}

__attribute__((noinline)) static void left(void) {
    step();
}

__attribute__((noinline)) static void right(void) {
    step();
    step();
}

__attribute__((noinline)) static void latecomer(void) {
    for (volatile int i = 0; i < 8000000; i++)
        continue;
}

int main(void) {
    for (pid_t parent = getppid(); getppid() == parent;) {
        left();
        right();
        if (access("more", F_OK) == 0)
            latecomer();
    }
    return 0;
}
