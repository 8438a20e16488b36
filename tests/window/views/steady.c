// Stays in the same few functions until it is stopped, and in one more once the file "more" exists.
#include <time.h>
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
        // The window would seldom update the views of an idle program.
        for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 500;)
            for (volatile int i = 0; i < 10000; i++)
                continue;
        left();
        right();
        if (access("more", F_OK) == 0)
            latecomer();
    }
    return 0;
}
