// Makes N calls of `step` under `early`, naps, and then makes 2 N under `late`, in 200 regions.
#include "ticktree.h"

#include <stdlib.h>
#include <unistd.h>

enum { REGIONS = 200 };

static volatile long sink;

__attribute__((noipa)) static void step(void) {
    sink++;
}

__attribute__((noipa)) static void early(long calls) {
    for (long i = 0; i < calls; i++)
        step();
    sink++;
}

__attribute__((noipa)) static void nap(void) {
    sink += usleep(400000);
}

__attribute__((noipa)) static void late(long calls) {
    for (int region = 0; region < REGIONS; region++) {
        TICKTREE_REGION("frame");
        for (long i = 0; i < calls / REGIONS; i++)
            step();
    }
}

int main(int argc, char **argv) {
    long calls = strtol(argv[1], NULL, 10);
    early(calls);
    nap();
    late(2 * calls);
    return 0;
}
