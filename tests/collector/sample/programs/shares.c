// Spends three quarters of its time in `heavy` and one quarter in `light`, both below `outer`.
// Usage: shares [SECONDS]. It says "ready", and exits with 7.
#include "spin.h"

#include <stdlib.h>
#include <unistd.h>

APART static void heavy(void) {
    spin(0.015);
}

APART static void light(void) {
    spin(0.005);
}

APART static void outer(void) {
    heavy();
    light();
    STAY();
}

int main(int argc, char **argv) {
    double seconds = argc > 1 ? strtod(argv[1], NULL) : 0.4;
    if (write(STDOUT_FILENO, "ready\n", 6) != 6)
        return 1;
    while (cpu_seconds() < seconds)
        outer();
    return 7;
}
