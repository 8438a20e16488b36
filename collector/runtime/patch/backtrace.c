// Stands in for the functions that walk the stack, so that the program sees only its own frames.
//
// Unwinders pass through return stubs by themselves, but report them. They know nothing of the
// trampolines unless _dl_find_object tells them.
#include "collector/runtime/base/interpose.h"
#include "collector/runtime/base/system.h"
#include "collector/runtime/patch/patch.h"
#include "collector/runtime/patch/return-stubs.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <sys/mman.h>
#include <unwind.h>

// A signal handler's stack may be small.
enum { FRAMES_ON_STACK = 128, SPARE_FRAMES = 16 };

#pragma GCC visibility push(hidden)
extern const char __ehdr_start[], _end[];
#pragma GCC visibility pop

// glibc's own name for backtrace().
int __backtrace(void **frames, int size);

static bool is_ours(uintptr_t address) {
    return (address >= (uintptr_t)__ehdr_start && address < (uintptr_t)_end) ||
           tt_patch_area_at(address);
}

// The rules of stubs and trampolines give their caller's address off by one, each for a reason of
// its own. Returns what to add to the address of the frame after the one at `address`.
static int correction_after(uintptr_t address) {
    const TtArea *area = tt_patch_area_at(address);
    return tt_is_return_stub(address)                             ? 1
           : area && address - (uintptr_t)area >= area->functions ? -1
                                                                  : 0;
}

TT_EXPORT int backtrace(void **array, int size) {
    if (size <= 0)
        return 0;
    void *nearby[FRAMES_ON_STACK], **frames = nearby;
    int room = size < (1 << 28) ? 2 * size + SPARE_FRAMES : 1 << 29;
    int found = __backtrace(nearby, room < FRAMES_ON_STACK ? room : FRAMES_ON_STACK);
    void **mapped = found == FRAMES_ON_STACK ? tt_map(room * sizeof *frames) : NULL;
    if (mapped)
        found = __backtrace(frames = mapped, room);

    int count = 0, correction = 0;
    for (int i = 0; i < found && count < size; i++) {
        uintptr_t address = (uintptr_t)frames[i] + correction;
        correction = correction_after(address);
        if (!is_ours(address))
            array[count++] = (void *)address;
    }
    if (mapped)
        TT_SYSCALL(SYS_munmap, mapped, room * sizeof *frames);
    return count;
}

// The unwinder that the caller would have been bound to. The runtime does not link one itself.
typedef struct {
    _Unwind_Reason_Code (*walk)(_Unwind_Trace_Fn, void *);
    _Unwind_Ptr (*get_address)(struct _Unwind_Context *);
    void (*set_address)(struct _Unwind_Context *, _Unwind_Ptr);
    bool is_libgcc;
} Unwinder;

typedef struct {
    const Unwinder *unwinder;
    _Unwind_Trace_Fn visit;
    void *data;
    int correction;
} Walk;

static const Unwinder *find_unwinder(void) {
    static Unwinder unwinder;
    if (__atomic_load_n(&unwinder.walk, __ATOMIC_ACQUIRE))
        return &unwinder;
    // A plugin may have brought libgcc along for itself alone.
    void *scope =
        dlsym(RTLD_NEXT, "_Unwind_Backtrace") ? RTLD_NEXT : dlopen("libgcc_s.so.1", RTLD_NOW);
    if (!scope)
        return NULL;
    unwinder.get_address = dlsym(scope, "_Unwind_GetIP");
    unwinder.set_address = dlsym(scope, "_Unwind_SetIP");
    void *walk = dlsym(scope, "_Unwind_Backtrace");
    unwinder.is_libgcc = dlvsym(scope, "_Unwind_Backtrace", "GCC_3.3") == walk;
    TT_PUBLISH(unwinder.walk, walk);
    return walk ? &unwinder : NULL;
}

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *data) {
    Walk *walk = data;
    uintptr_t address = walk->unwinder->get_address(context) + walk->correction;
    // libgcc has chosen the frame's rules by now. Other unwinders would look them up again.
    if (walk->correction && walk->unwinder->is_libgcc)
        walk->unwinder->set_address(context, address);
    walk->correction = correction_after(address);
    return is_ours(address) ? _URC_NO_REASON : walk->visit(context, walk->data);
}

TT_EXPORT _Unwind_Reason_Code _Unwind_Backtrace(_Unwind_Trace_Fn visit, void *data) {
    Walk walk = {find_unwinder(), visit, data, 0};
    return walk.unwinder ? walk.unwinder->walk(visit_frame, &walk) : _URC_FATAL_PHASE1_ERROR;
}

#ifdef DLFO_EH_SEGMENT_TYPE
TT_EXPORT int _dl_find_object(void *address, struct dl_find_object *result) {
    int (*next)(void *, struct dl_find_object *) = tt_next(TT_NEXT_FIND_OBJECT);
    if (next(address, result) == 0)
        return 0;
    const TtArea *area = tt_patch_area_at((uintptr_t)address);
    if (!area)
        return -1;
    result->dlfo_flags = 0;
    result->dlfo_map_start = (char *)area;
    result->dlfo_map_end = (char *)area + area->size;
    result->dlfo_link_map = NULL;
    result->dlfo_eh_frame = (char *)area + area->frames;
    return 0;
}
#endif
