// Calls each function of shapes.S in each of 1,000 rounds, and checks what it returns.
#include "common.h"

typedef long Function(long, long *);

Function relative, branches, own_return_address, passes_return_address, calls_first,
    calls_pointer_first, returns_into_jump, loops_to_entry, set_remaining, loops_around_call,
    loops_from_afar, loops_through_cold, loops_by_table, table_into_jump, shared_body,
    joins_shared_body, falls_through, landing_only, tiny_by_pointer, neighbour, one_byte,
    one_byte_by_pointer, uses_carry, holds_data, reads_own_code, calls_own_label, keeps_registers,
    has_growing_frame;

extern const char __executable_start[], etext[];

// Once its address is taken, a function cannot be counted at its call sites.
static long call(Function *function, long argument) {
    Function *volatile hidden = function;
    long total = 0;
    return hidden(argument, &total);
}

static void check_calls(void) {
    Function *table[] = {NULL, own_return_address};
    CHECK(call(calls_first, 0) == 0);
    CHECK(call(calls_pointer_first, (long)table) == 0);
    CHECK(call(returns_into_jump, (long)own_return_address) == 0);
    const char *caller = (const char *)call(passes_return_address, 0);
    CHECK(caller > __executable_start && caller < etext);
}

static void check_loops(void) {
    CHECK(call(loops_to_entry, 7) == 7);
    CHECK(call(loops_through_cold, 7) == 7);
    call(set_remaining, 3);
    CHECK(call(loops_around_call, 0) == 0);
    call(set_remaining, 4);
    CHECK(call(loops_from_afar, 0) == 0);
    CHECK(call(loops_by_table, 7) == 0);
    CHECK(call(table_into_jump, 7) == 0);
}

int main(void) {
    for (int round = 0; round < 1000; round++) {
        check_calls();
        check_loops();
        CHECK(call(relative, 0) == 1);
        CHECK(call(branches, round % 2 ? -1 : 1) == 1 + round % 2);
        CHECK(call(shared_body, 1) == 2 && call(joins_shared_body, 1) == 102);
        CHECK(call(falls_through, 1) == 0x1101);
        CHECK(call(tiny_by_pointer, 9) == 9 && call(neighbour, 9) == 45);
        CHECK(call(uses_carry, 1) == 1 && call(uses_carry, 0x2000) == 0);
        CHECK(call(holds_data, 0) == 6 && call(reads_own_code, 0) == 0x0F);
        CHECK(call(calls_own_label, 0) == 0);
        CHECK(call(keeps_registers, 0) == 0);
        CHECK(call(has_growing_frame, 0) == 64);
        call(landing_only, 0);
        call(one_byte_by_pointer, 0);
        one_byte(0, NULL);
    }
    puts("done");
    return 0;
}
