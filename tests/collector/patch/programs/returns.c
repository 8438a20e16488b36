// Calls each function of returns.S 1,000 times, and names on standard error those whose return
// address was not their caller's while they ran.
#include "common.h"

#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

typedef long Function(long unused, long round, const void *page);

Function padded, has_epilogue, returns_twice, branches_to_return, moves_whole, calls_last,
    calls_at_once, skips_prefix, jumps_by_return, joins_at_return, has_dead_return, faults_last;

extern const char __executable_start[], etext[], faulting[];
const char *seen;

static void skip_load(int number, siginfo_t *info, void *context) {
    greg_t *pc = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    CHECK(*pc == (greg_t)faulting);
    *pc += 2;
}

#define ROW(function, even, odd)                                                                   \
    { #function, function, even, odd }

int main(void) {
    const struct {
        const char *name;
        Function *function;
        long even, odd;
    } rows[] = {
        ROW(padded, 1, 1),
        ROW(has_epilogue, 2, 2),
        ROW(returns_twice, 3, 4),
        ROW(branches_to_return, 0x105, 5),
        ROW(moves_whole, 6, 7),
        ROW(calls_last, 2, 2),
        ROW(calls_at_once, 7, 8),
        ROW(skips_prefix, 9, 9),
        ROW(jumps_by_return, 10, 10),
        ROW(joins_at_return, 7, 8),
        ROW(has_dead_return, 11, 11),
        ROW(faults_last, 0, 0),
    };
    const void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = skip_load, .sa_flags = SA_SIGINFO},
              NULL);
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        seen = NULL;
        for (int round = 0; round < 1000; round++)
            CHECK(rows[i].function(0, round % 2, page) == (round % 2 ? rows[i].odd : rows[i].even));
        if (seen && (seen < __executable_start || seen >= etext))
            fprintf(stderr, "stub: %s\n", rows[i].name);
    }
    return 0;
}
