// Built so that the catch block lies apart from its function, with no jump leading to it. Each
// exception leaves two frames: `thrower` and __cxa_throw.
#include "common.h"

static volatile int caught;

COUNTED void thrower() {
    if (caught >= 0)
        throw 1;
}

COUNTED void catcher() {
    try {
        thrower();
        caught = -1;
    } catch (...) {
        caught = caught + 1;
    }
}

int main() {
    for (int i = 0; i < 20; i++)
        catcher();
    return caught != 20;
}
