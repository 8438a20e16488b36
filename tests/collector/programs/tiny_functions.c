// Functions shorter than a 5-byte jump, packed with no padding between them.
// flags: -Os -fcf-protection=none
// expect calls nothing 1000
// expect calls zero 1000
// expect calls identity 1000
// expect calls increment 1000
// expect edge main nothing 1000
// expect edge main increment 1000
// expect exit 0
#include "common.h"

COUNTED void nothing(void) {
    BARRIER();
}

COUNTED int zero(void) {
    BARRIER();
    return 0;
}

COUNTED int identity(int x) {
    BARRIER();
    return x;
}

COUNTED int increment(int x) {
    BARRIER();
    return x + 1;
}

int main(void) {
    int sum = 0;
    for (int i = 0; i < 1000; i++) {
        nothing();
        sum = increment(identity(sum + zero()));
    }
    CHECK(sum == 1000);
    printf("tiny_functions sum=%d\n", sum);
    return 0;
}
