// Functions that are frequent and short at first, and slow later or from elsewhere.
#include "hot.h"

COUNTED void varies(int sleeps) {
    if (sleeps)
        usleep(sleeps);
    BARRIER();
}

// It has the name of C's own lock.
COUNTED void mtx_lock(int sleeps) {
    if (sleeps)
        usleep(sleeps);
    BARRIER();
}

// One call site for all its uses.
COUNTED void call_often(long times, int sleeps) {
    for (long i = 0; i < times; i++)
        varies(sleeps);
    BARRIER();
}

COUNTED void lock_often(long times, int sleeps) {
    for (long i = 0; i < times; i++)
        mtx_lock(sleeps);
    BARRIER();
}

int main(int argc, char **argv) {
    call_often(30L * HOT, 0);
    if (strcmp(argv[1], "later") == 0)
        call_often(150, 10000);
    for (int i = 0; strcmp(argv[1], "elsewhere") == 0 && i < 5000; i++)
        varies(20);
    if (strcmp(argv[1], "lock") == 0) {
        lock_often(HOT / 4, 0);
        lock_often(HOT / 100, 50);
    }
    return 0;
}
