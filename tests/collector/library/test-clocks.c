// The table of clocks, and the verdict on the cycle counter.
#include "collector/host/clocks.h"
#include "collector/library/cycles.h"
#include "data/util/error.h"

static void judges_the_cycle_counter(void) {
    static const struct {
        TtCyclesFacts facts;
        TtCyclesVerdict verdict;
    } cases[] = {
        {{true, true, "tsc\n", "tsc hpet acpi_pm \n"}, TT_CYCLES_USABLE},
        {{true, true, "kvm-clock\n", "kvm-clock tsc \n"}, TT_CYCLES_USABLE},
        {{true, false, "tsc\n", "tsc kvm-clock \n"}, TT_CYCLES_USABLE},
        {{true, true, "", ""}, TT_CYCLES_USABLE},
        {{false, false, "hpet\n", "hpet \n"}, TT_CYCLES_ABSENT},
        {{true, false, "kvm-clock\n", "kvm-clock tsc \n"}, TT_CYCLES_VARIABLE},
        {{true, false, "", ""}, TT_CYCLES_VARIABLE},
        {{true, true, "hpet\n", "hpet acpi_pm \n"}, TT_CYCLES_UNSYNCHRONISED},
        {{true, true, "hyperv_clocksource_tsc_page\n", "hyperv_clocksource_tsc_page \n"},
         TT_CYCLES_UNSYNCHRONISED},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpint(tt_cycles_judge(&cases[i].facts), ==, cases[i].verdict);
}

static void chooses_by_name(void) {
    g_autofree char *note = NULL;
    g_autoptr(GError) error = NULL;
    g_assert_cmpstr(tt_clock_choose("cpu", &note, &error)->name, ==, "cpu");
    g_assert_null(note);
    g_assert_null(tt_clock_choose("sundial", &note, &error));
    g_assert_error(error, TT_ERROR, TT_ERROR_USAGE);
    g_assert_nonnull(strstr(error->message, "tsc, wall, cpu"));
}

// The system clock is read on both sides of each read of the other, so load cannot fail this.
static void frequency_is_within_a_thousandth(void) {
    g_autofree char *note = NULL;
    const TtClock *clock = tt_clock_choose(NULL, &note, NULL);
    clockid_t reference = clock->cycles ? CLOCK_MONOTONIC_RAW : CLOCK_MONOTONIC;
    double frequency = tt_clock_frequency(clock);
    guint64 outer = tt_read_system_clock(reference);
    guint64 ticks = tt_clock_read(clock);
    guint64 inner = tt_read_system_clock(reference);
    g_usleep(G_USEC_PER_SEC / 5);
    inner = tt_read_system_clock(reference) - inner;
    ticks = tt_clock_read(clock) - ticks;
    outer = tt_read_system_clock(reference) - outer;
    double nanoseconds = (double)ticks / frequency * TT_NS_PER_SECOND;
    g_assert_cmpfloat(nanoseconds, >, 0.999 * (double)inner);
    g_assert_cmpfloat(nanoseconds, <, 1.001 * (double)outer);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/clocks/judges-the-cycle-counter", judges_the_cycle_counter);
    g_test_add_func("/clocks/chooses-by-name", chooses_by_name);
    g_test_add_func("/clocks/frequency-is-within-a-thousandth", frequency_is_within_a_thousandth);
    return g_test_run();
}
