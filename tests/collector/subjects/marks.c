// Functions whose func time rests on untimed calls wholly, hardly and not at all.
#include "../programs/common.h"

COUNTED void step(void) {
    for (int i = 0; i < 20; i++)
        KEEP(i);
}

COUNTED void driver(void) {
    for (int i = 0; i < 5000000; i++)
        step();
}

static void spin(long steps) __attribute__((no_instrument_function, always_inline));

static inline void spin(long steps) {
    for (long i = 0; i < steps; i++)
        KEEP(i);
}

COUNTED void mostly_one_call(long steps) {
    spin(steps);
}

COUNTED void alone(void) {
    spin(10000000);
}

int main(void) {
    driver();
    alone();
    mostly_one_call(1000000000);
    for (int i = 0; i < 1000; i++)
        mostly_one_call(1);
    return 0;
}
