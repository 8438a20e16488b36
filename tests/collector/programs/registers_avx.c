// __m256 arguments and results: hooks must keep the upper halves of the YMM registers.
// On a CPU without AVX it exits with 77, which means "skip".
// expect calls scale_add 100000
// expect calls check_round 100000
// expect edge check_round scale_add 100000
// expect exit 0
#include "common.h"
#include <immintrin.h>

#define AVX __attribute__((target("avx")))

COUNTED AVX __m256 scale_add(__m256 a, __m256 b, __m256 c) {
    return a * b + c;
}

COUNTED AVX long check_round(float x) {
    __m256 lanes = {1, 2, 3, 4, 5, 6, 7, 8};
    __m256 result = scale_add(lanes, lanes + 1, lanes + x);
    for (int i = 1; i <= 8; i++)
        CHECK(result[i - 1] == i * (i + 2) + x);
    return KEEP(1);
}

int main(void) {
    long rounds = 0;
    if (!__builtin_cpu_supports("avx"))
        return 77;
    for (int i = 0; i < 100000; i++)
        rounds += check_round(i);
    CHECK(rounds == 100000);
    printf("registers_avx rounds=%ld\n", rounds);
    return 0;
}
