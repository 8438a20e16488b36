#include "collector/runtime/process/system-calls.h"

#include "collector/runtime/base/interpose.h"
#include "collector/runtime/process/exec.h"
#include "collector/runtime/process/sandbox.h"

#include <linux/prctl.h>

typedef long SystemCall(long number, long a, long b, long c, long d, long e, long f);
typedef int Prctl(int option, long a, long b, long c, long d);

// The C library's are variadic. These pass on every argument that there can be.
TT_EXPORT SystemCall stand_in_for_syscall __asm__("syscall");
TT_EXPORT Prctl stand_in_for_prctl __asm__("prctl");

// A program that the runtime entered at its start could not be detached from.
long tt_intercept_system_call(long number, const long arguments[6]) {
    if ((number == SYS_execve || number == SYS_execveat) && !tt_runtime.attached)
        return tt_exec_system_call(number, arguments);
    if (tt_sandbox_is_entered_by(number, arguments))
        return tt_sandbox_enter(number, arguments);
    return tt_syscall_for_program(number, arguments);
}

static __attribute__((noinline)) long intercept_call(long number, long a, long b, long c, long d,
                                                     long e, long f) {
    return tt_with_errno(tt_intercept_system_call(number, (long[]){a, b, c, d, e, f}));
}

// A vfork or a clone returns twice, so this has to leave by a tail call.
long stand_in_for_syscall(long number, long a, long b, long c, long d, long e, long f) {
    if (number == SYS_execve || number == SYS_execveat || number == SYS_seccomp ||
        number == SYS_prctl)
        return intercept_call(number, a, b, c, d, e, f);
    return ((SystemCall *)tt_next(TT_NEXT_SYSCALL))(number, a, b, c, d, e, f);
}

int stand_in_for_prctl(int option, long a, long b, long c, long d) {
    if (option == PR_SET_SECCOMP)
        return (int)intercept_call(SYS_prctl, option, a, b, c, d, 0);
    return ((Prctl *)tt_next(TT_NEXT_PRCTL))(option, a, b, c, d);
}
