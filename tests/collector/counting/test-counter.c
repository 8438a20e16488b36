// A counter's word gives the exact number of calls, also past what its halves can hold.
#include "collector/protocol/counter.h"

#include <glib.h>

static uint64_t word(uint32_t granted, int32_t countdown) {
    return (uint64_t)granted << TT_COUNTER_SHIFT | (uint32_t)countdown;
}

static void an_unused_grant_is_not_counted(void) {
    g_assert_cmpint(tt_counter_calls(0, word(3, 0), word(100, -40)), ==, 63);
    g_assert_cmpint(tt_counter_calls(0, word(3, 1), word(100, 1)), ==, 103);
}

static void the_count_goes_on_past_32_bits(void) {
    const gint64 lap = 1LL << 32;
    g_assert_cmpint(tt_counter_calls(lap - 10, word(2, 0), word(90, -200)), ==, lap - 108);
    g_assert_cmpint(tt_counter_calls(lap - 10, word(2, 0), word(90, -50)), ==, lap + 42);
    g_assert_cmpint(tt_counter_calls(5 * lap + 7, word(2, 0), word(90, 0)), ==, 5 * lap + 92);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/counter/an_unused_grant_is_not_counted", an_unused_grant_is_not_counted);
    g_test_add_func("/counter/the_count_goes_on_past_32_bits", the_count_goes_on_past_32_bits);
    return g_test_run();
}
