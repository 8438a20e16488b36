// As many call sites as a compiler has, and after them a few short calls and a few long ones.
#include "hot.h"

#define TEN(call) call call call call call call call call call call
#define TEN_THOUSAND(call) TEN(TEN(TEN(TEN(call))))

// NOLINTNEXTLINE(readability-function-size): its size is its point.
COUNTED void crowd(void) {
    TEN_THOUSAND(leaf(); leaf(); leaf(); leaf();)
}

COUNTED void brief(void) {
    KEEP(0);
}

COUNTED void naps(void) {
    usleep(1000);
    BARRIER();
}

int main(void) {
    for (int i = 0; i < 40; i++)
        crowd();
    for (int i = 0; i < 20; i++) {
        brief();
        naps();
    }
    return 0;
}
