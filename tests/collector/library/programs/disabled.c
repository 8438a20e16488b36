// Uses all of ticktree.h, on the lines that name it. Without those lines it is the same program.
#include <ticktree.h>

static ticktree_counter parsing;
int next_number(void);
int sum(int count);

int sum(int count) {
    int total = 0;
    ticktree_counter adding;
    TICKTREE_REGION("sum");
    ticktree_counter_init(&adding);
    ticktree_set_log_file("a.log");
    ticktree_set_def_file(0);
    ticktree_resume();
    for (int i = 0; i < count; i++) {
        ticktree_region_begin(next_number() ? "odd" : "even");
        ticktree_counter_start(&parsing);
        int number = next_number();
        ticktree_counter_switch(&parsing, &adding);
        total += number;
        ticktree_counter_stop(&adding);
        ticktree_region_end();
    }
    ticktree_pause();
    (void)ticktree_counter_format(&adding);
    (void)ticktree_counter_seconds(&parsing);
    (void)ticktree_coarse_ticks(TICKTREE_SHIFT_FINE);
    (void)(ticktree_ticks() + ticktree_ticks_per_second() + ticktree_has_cycle_counter());
    (void)(ticktree_wall_ns() + ticktree_cpu_ns() + ticktree_read_cycles());
    return total;
}
