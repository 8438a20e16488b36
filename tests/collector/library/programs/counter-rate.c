// For AArch64. Prints the counter's rate as libticktree measures it, a reading of it with the
// monotonic clock, and the rate that the processor itself states.
#include <ticktree.h>

#include <inttypes.h>
#include <stdio.h>

int main(void) {
    uint64_t stated = 0, measured = ticktree_ticks_per_second(), ticks, ns;
#ifdef __aarch64__
    __asm__("mrs %0, cntfrq_el0" : "=r"(stated));
#endif
    do {
        ns = ticktree_wall_ns();
        ticks = ticktree_ticks();
    } while (ticktree_wall_ns() - ns > 100000);
    printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", measured, ticks, ns, stated);
    return !ticktree_has_cycle_counter();
}
