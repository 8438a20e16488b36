// Unwinds through patched frames in every way, and prints each stack as offsets in its modules.
// Build it with -fnon-call-exceptions.
#include "common.h"

#include <csetjmp>
#include <csignal>
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <unwind.h>

static int released;
static sigjmp_buf recovery;

struct Guard {
    ~Guard() {
        released++;
    }
};

static void print_address(void *address) {
    Dl_info module;
    CHECK(dladdr(address, &module));
    printf(" %tx", static_cast<char *>(address) - static_cast<char *>(module.dli_fbase));
}

static _Unwind_Reason_Code print_frame(_Unwind_Context *context, void *) {
    if (_Unwind_GetIP(context))
        print_address(reinterpret_cast<void *>(_Unwind_GetIP(context)));
    return _URC_NO_REASON;
}

extern "C" {

COUNTED void print_backtrace(int size) {
    void *frames[400];
    int count = backtrace(frames, size);
    for (int i = 0; i < count; i++)
        print_address(frames[i]);
    puts("");
}

COUNTED void print_stacks() {
    print_backtrace(2);
    print_backtrace(400);
#ifndef OWN_UNWINDER
    _Unwind_Backtrace(print_frame, nullptr);
#endif
    puts("");
}

COUNTED void descend(int depth, void (*action)()) {
    Guard guard;
    depth ? descend(depth - 1, action) : action();
    BARRIER();
}

COUNTED void throws() {
    throw 1;
}

COUNTED void tail_calls() {
    throws();
}

COUNTED void sleeps() {
    for (;;)
        pause();
}

COUNTED void exits() {
    pthread_exit(nullptr);
}

COUNTED void *run_thread(void *action) {
    descend(2, reinterpret_cast<void (*)()>(action));
    return nullptr;
}

// Its first instruction faults, and runs in the trampoline.
COUNTED long loads(const long *pointer) {
    return *pointer * 3 + 1000;
}

COUNTED void faults() {
    CHECK(loads(nullptr));
}

COUNTED void print_and_recover(int) {
    print_stacks();
    siglongjmp(recovery, 1);
}

COUNTED void throw_from_handler(int) {
    throw 2;
}

COUNTED int catches(void (*action)()) {
    try {
        descend(2, action);
    } catch (int thrown) {
        return thrown;
    }
    return 0;
}
}

static void on_fault(void (*handler)(int)) {
    struct sigaction action = {};
    action.sa_handler = handler;
    action.sa_flags = SA_NODEFER;
    sigaction(SIGSEGV, &action, nullptr);
}

static void end_thread(void (*action)()) {
    pthread_t thread;
    CHECK(pthread_create(&thread, nullptr, run_thread, reinterpret_cast<void *>(action)) == 0);
    if (action == sleeps)
        pthread_cancel(thread);
    pthread_join(thread, nullptr);
}

int main() {
    descend(199, print_stacks);
    CHECK(catches(tail_calls) == 1);
    CHECK(released == 203);
    on_fault(print_and_recover);
    if (!sigsetjmp(recovery, 1))
        faults();
    on_fault(throw_from_handler);
    CHECK(catches(faults) == 2 && released == 206);
#ifndef OWN_UNWINDER
    end_thread(sleeps);
    end_thread(exits);
    CHECK(released == 212);
#endif
    return 0;
}
