// As throwing.cpp, but the frame that catches has a personality and no exception table, like
// LuaJIT's interpreter. Build it with -fexceptions.
#include "subject.h"

#include <setjmp.h>
#include <unwind.h>

static int going_on, ended;
static jmp_buf caught;

static void obey(char byte) {
    going_on = byte != 't';
}

static void serve(const int *unused) {
    for (going_on = 1; going_on && !ended;)
        ended = !serve_one(obey);
}

__attribute__((used)) static _Unwind_Reason_Code personality(int version, _Unwind_Action actions) {
    if (actions & _UA_SEARCH_PHASE)
        return _URC_HANDLER_FOUND;
    REQUIRE(actions & _UA_HANDLER_FRAME);
    longjmp(caught, 1);
}

MEASURED static void guarded(void) {
    static struct _Unwind_Exception exception;
    __attribute__((cleanup(serve), unused)) int server = 0;
    _Unwind_RaiseException(&exception);
}

MEASURED static void catch_all(void) {
    __asm__(".cfi_personality 0x1B, personality");
    guarded();
    REQUIRE(!"the exception was lost");
}

int main(void) {
    setjmp(caught);
    if (!ended)
        catch_all();
    return 0;
}
