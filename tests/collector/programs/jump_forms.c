// Every form of longjmp, out of nested and recursive frames. Later calls have the right caller.
// expect calls dive 3000
// expect calls escape 500
// expect edge dive escape 500
// expect edge dive landed 0
// expect edge with_longjmp landed 100
// expect edge with_bsd_longjmp landed 100
// expect edge with_siglongjmp landed 100
// expect edge with_builtin landed 100
// expect edge with_context landed 100
// expect edge main with_builtin 100
// expect edge climb climb 500
// expect edge climb landed 100
// expect edge main climb 100
// expect exit 0
#include "common.h"
#include <setjmp.h>
#include <ucontext.h>

enum { PLAIN, BSD, SIGNAL, BUILTIN, CONTEXT };

static jmp_buf buffer;
static sigjmp_buf signal_buffer;
static void *builtin_buffer[5];
static ucontext_t context;

COUNTED void landed(void) {
    KEEP(0);
}

COUNTED void escape(int form) {
    if (form == PLAIN)
        longjmp(buffer, 1);
    if (form == BSD)
        _longjmp(buffer, 1);
    if (form == SIGNAL)
        siglongjmp(signal_buffer, 1);
    if (form == BUILTIN)
        __builtin_longjmp(builtin_buffer, 1);
    if (form == CONTEXT)
        setcontext(&context);
    BARRIER();
}

COUNTED void dive(int form, int depth) {
    if (depth > 0)
        dive(form, depth - 1);
    else
        escape(form);
    BARRIER();
}

#define WITH(name, form, mark)                                                                     \
    COUNTED void name(void) {                                                                      \
        if (!(mark))                                                                               \
            dive(form, 5);                                                                         \
        landed();                                                                                  \
        BARRIER();                                                                                 \
    }

WITH(with_longjmp, PLAIN, setjmp(buffer))
WITH(with_bsd_longjmp, BSD, _setjmp(buffer))
WITH(with_siglongjmp, SIGNAL, sigsetjmp(signal_buffer, 1))
WITH(with_builtin, BUILTIN, __builtin_setjmp(builtin_buffer))

COUNTED void with_context(void) {
    volatile int passes = 0;
    getcontext(&context);
    if (passes++ == 0)
        dive(CONTEXT, 5);
    landed();
    BARRIER();
}

// Lands in the middle of its own recursion.
COUNTED void climb(int depth) {
    if (depth == 5)
        longjmp(buffer, 1);
    if (depth == 2) {
        if (setjmp(buffer)) {
            landed();
            BARRIER();
            return;
        }
    }
    climb(depth + 1);
    BARRIER();
}

int main(void) {
    for (int i = 0; i < 100; i++) {
        with_longjmp();
        with_bsd_longjmp();
        with_siglongjmp();
        with_builtin();
        with_context();
        climb(0);
    }
    return 0;
}
