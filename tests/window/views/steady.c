// Waits in the same few functions until it is stopped, and in one more once the file "more" exists.
#include <unistd.h>

__attribute__((noinline)) static void nap(void) {
    usleep(5000);
}

__attribute__((noinline)) static void left(void) {
    nap();
}

__attribute__((noinline)) static void right(void) {
    nap();
    nap();
}

__attribute__((noinline)) static void latecomer(void) {
    usleep(20000);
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
