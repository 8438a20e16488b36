// C++ exceptions through several frames, with a rethrow and destructors that make calls.
// expect calls attempt 1000
// expect calls relay 1000
// expect calls guarded 1000
// expect calls thrower 1000
// expect calls release 2000
// expect calls note 500
// expect calls recover 500
// expect edge main attempt 1000
// expect edge attempt relay 1000
// expect edge relay guarded 1000
// expect edge guarded thrower 1000
// expect edge relay note 500
// expect edge attempt recover 500
// expect exit 0
#include "common.h"

static long released, noted;

COUNTED void release() {
    released = KEEP(released + 1);
}
COUNTED void note() {
    noted = KEEP(noted + 1);
}
COUNTED long recover(long thrown) {
    return KEEP(thrown);
}

struct Guard {
    ~Guard() {
        release();
    }
};

COUNTED long thrower(long n) {
    return n % 2 ? throw n : KEEP(n);
}

COUNTED long guarded(long n) {
    Guard first, second;
    return KEEP(thrower(n));
}

COUNTED long relay(long n) {
    try {
        return KEEP(guarded(n));
    } catch (...) {
        note();
        throw;
    }
}

COUNTED long attempt(long n) {
    try {
        return KEEP(relay(n));
    } catch (long thrown) {
        return KEEP(recover(thrown));
    }
}

int main() {
    long sum = 0;
    for (long n = 0; n < 1000; n++)
        sum += attempt(n);
    CHECK(sum == 499500 && released == 2000 && noted == 500);
    printf("exceptions sum=%ld released=%ld\n", sum, released);
    return 0;
}
