#include "collector/host/sample/stacks/stack-walker.h"

#include "collector/host/unwind/calls.h"
#include "collector/host/unwind/registers.h"
#include "collector/host/unwind/unwind.h"

enum {
    // Only a damaged stack, which leads in a circle through signal frames, gets this far.
    MAX_FRAMES = 1 << 16,
    // The dynamic loader's entry point has neither a symbol nor an unwind rule, and is this short.
    ENTRY_STUB_SIZE = 128,
    CGO_FRAME_BYTES = 64,
    SCANNED_BYTES = 64 << 10,
    // After this many microseconds, the process's memory says nothing about a sample.
    STALE = G_USEC_PER_SEC,
};

// What instrumented code calls at each entry and exit.
static const char *const hooks[] = {"__cyg_profile_func_enter",
                                    "__cyg_profile_func_exit",
                                    "mcount",
                                    "__fentry__",
                                    "trace_pro",
                                    "_c_trace_pro",
                                    "_c_trace_epi",
                                    "_trace_pro_n",
                                    "_trace_epi_n",
                                    NULL};

typedef struct {
    const TtStackWalker *walker;
    TtAddressSpace *space;
    GPid tid;
    gint64 time;
    TtWalkedStack *stack;
    TtUnwinder unwinder;
    gboolean is_return; // The unwinder's pc is a return address.
    gboolean may_read_late;
} Walk;

static gboolean read_beyond(gpointer data, guint64 address, void *to, gsize size) {
    Walk *walk = data;
    return walk->may_read_late &&
           tt_stack_pages_read(walk->walker->pages, walk->tid, walk->time, address, to, size);
}

static guint64 *stack_pointer(Walk *walk) {
    return &walk->unwinder.registers[walk->unwinder.state->architecture->stack_pointer];
}

// Whether the return address just below the stack pointer was read after the thread had run on.
static gboolean was_read_late(Walk *walk) {
    const TtThreadState *state = walk->unwinder.state;
    return *stack_pointer(walk) - tt_thread_state_sp(state) > state->stack_size - state->late_size;
}

static gboolean find_origin(const Walk *walk, guint64 address, TtCodeOrigin *origin) {
    const TtSamplerHost *host = walk->walker->host;
    TtCodePlace place;
    return host->find_origin &&
           (!tt_address_space_locate(walk->space, address, &place) || !place.in_file ||
            place.module->role == TT_ROLE_RUNTIME) &&
           host->find_origin(host->data, tt_address_space_pid(walk->space), walk->time, address,
                             origin);
}

static const TtCodePoint *find_point(const Walk *walk, guint64 address) {
    TtCodePlace place;
    if (!tt_address_space_locate(walk->space, address, &place))
        return NULL;
    if (!place.in_file)
        place.name = tt_address_space_generated_name(walk->space, &place);
    return tt_symbolizer_point(walk->walker->symbolizer, &place);
}

static void add_frame(Walk *walk, const TtCodeFunction *function, const TtCodePoint *point) {
    TtWalkedFrame frame = {{function, point}, walk->is_return};
    g_array_append_val(walk->stack->frames, frame);
}

static const TtCodeFunction *last_function(const Walk *walk, guint back) {
    const GArray *frames = walk->stack->frames;
    return frames->len > back
               ? g_array_index(frames, TtWalkedFrame, frames->len - 1 - back).frame.function
               : NULL;
}

static void add_plt(Walk *walk) {
    if (walk->stack->frames->len == 0)
        add_frame(walk, tt_symbolizer_bucket(walk->walker->symbolizer, TT_BUCKET_PLT), NULL);
}

// A thread on its way to a library counts as being there. Within a module the way could be avoided,
// by linking differently, so its time is shown apart.
static void add_import(Walk *walk, TtCodeModule *importer, const char *symbol) {
    if (g_strv_contains(hooks, symbol)) {
        walk->stack->is_overhead = TRUE;
        return;
    }
    const TtCodeFunction *function =
        tt_call_links_import(walk->walker->links, walk->space, importer, symbol, NULL);
    if (function->module == importer && !tt_elf_info(importer->elf)->is_static)
        add_plt(walk);
    add_frame(walk, function, NULL);
}

// Moves the unwinder from code that Ticktree generated to the program's own.
static gboolean leave_generated_code(Walk *walk) {
    TtUnwinder *unwinder = &walk->unwinder;
    TtCodeOrigin origin;
    for (int hops = 0; hops < MAX_FRAMES; hops++) {
        if (walk->is_return)
            unwinder->pc = tt_address_space_look_through(walk->space, unwinder->pc);
        if (!find_origin(walk, unwinder->pc, &origin))
            return TRUE;
        walk->stack->is_overhead |=
            origin.is_overhead && !walk->is_return && walk->stack->frames->len == 0;
        if (origin.is_plt && !walk->is_return)
            add_plt(walk);
        *stack_pointer(walk) += origin.pushed;
        unwinder->pc = origin.address;
        if (origin.kind == TT_ORIGIN_LIBRARY_CALL) {
            TtCodeModule *importer;
            const char *symbol = tt_address_space_import_at(walk->space, origin.address, &importer);
            if (symbol)
                add_import(walk, importer, symbol);
            if (!tt_unwinder_read(unwinder, *stack_pointer(walk), &unwinder->pc))
                return FALSE;
            *stack_pointer(walk) += unwinder->state->architecture->word;
        }
        walk->is_return = origin.kind != TT_ORIGIN_TRAMPOLINE;
    }
    return FALSE;
}

// Whether `address` follows a call that may have led to `callee`, or any call if that is NULL.
// Generated code cannot be read, and passes if `framed`.
static gboolean may_return_to(const Walk *walk, guint64 address, const TtCodeFunction *callee,
                              gboolean framed) {
    TtCodeOrigin origin;
    TtCodePlace place;
    address = tt_address_space_look_through(walk->space, address);
    // A timed call returns to a stub, whose mapping the sampler may not have seen as code.
    if (address > G_MAXUINT32 && find_origin(walk, address, &origin) &&
        origin.kind == TT_ORIGIN_RETURN_STUB)
        address = origin.address;
    if (!tt_address_space_locate(walk->space, address - 1, &place))
        return FALSE;
    if (find_origin(walk, address, &origin))
        return origin.kind != TT_ORIGIN_LIBRARY_CALL;
    TtBranchKind kind = place.in_file
                            ? tt_branch_before(place.module->elf, place.file_address + 1).kind
                            : TT_BRANCH_UNKNOWN;
    if (kind == TT_BRANCH_UNKNOWN || kind == TT_BRANCH_NONE)
        return kind == TT_BRANCH_UNKNOWN && framed;
    return !callee || callee->module->role == TT_ROLE_RUNTIME ||
           tt_call_links_find(walk->walker->links, walk->space,
                              tt_symbolizer_point(walk->walker->symbolizer, &place), callee)
               ->plausible;
}

// Whether the word below `slot` could be a saved frame pointer.
static gboolean is_framed(const Walk *walk, guint64 slot) {
    guint64 saved;
    return tt_unwinder_read(&walk->unwinder, slot - walk->unwinder.state->architecture->word,
                            &saved) &&
           saved > slot && saved - slot < SCANNED_BYTES;
}

// Finds the return address of a frame whose size is unknown: it has no unwind rule, or one that
// needs the frame pointer, which the kernel does not tell for a waiting thread. Locals may hold the
// return addresses of earlier calls, so the search skips what the prologue set aside for them, and
// wants a call that leads to this very function. Returns 0 if there is none.
static guint64 search_for_return(Walk *walk, const TtCodePoint *point, gboolean has_frame) {
    const TtCodeFunction *function = point->function;
    const TtArchitecture *architecture = walk->unwinder.state->architecture;
    guint32 least = has_frame && function->code
                        ? tt_least_frame_size(function->module->elf, function->code)
                        : 0;
    guint64 start = *stack_pointer(walk) + least, value;
    for (guint64 slot = start; architecture->pushes_return && slot - start < SCANNED_BYTES &&
                               tt_unwinder_read(&walk->unwinder, slot, &value);
         slot += architecture->word)
        if (may_return_to(walk, value, function, is_framed(walk, slot)))
            return slot;
    return 0;
}

// Nothing marks the outermost frame of musl's threads, nor that of the dynamic loader.
static gboolean may_be_outermost(const Walk *walk, const TtCodePoint *point) {
    const TtCodeModule *module = point->function->module;
    return module->elf && walk->is_return &&
           (module->role != TT_ROLE_ORDINARY || tt_elf_info(module->elf)->is_static);
}

static TtUnwindResult step_without_rule(Walk *walk, const TtCodePoint *point) {
    const TtCodeFunction *function = point->function, *callee = last_function(walk, 1);
    guint64 entry = function->module->elf ? tt_elf_info(function->module->elf)->entry : 0;
    gboolean may_be_entry =
        function->flags & TT_CODE_BUCKET || function->module->role == TT_ROLE_LOADER;
    if ((entry && may_be_entry && point->address - entry < ENTRY_STUB_SIZE) ||
        (callee && g_str_equal(callee->symbol, "main")))
        return TT_UNWIND_OUTERMOST;
    TtUnwinder framed = walk->unwinder;
    if (tt_unwinder_step(&framed, NULL) == TT_UNWIND_CALLER &&
        may_return_to(walk, framed.pc, function, TRUE)) {
        walk->unwinder = framed;
        return TT_UNWIND_CALLER;
    }
    guint64 slot = search_for_return(walk, point, walk->is_return);
    if (!slot)
        return may_be_outermost(walk, point) ? TT_UNWIND_OUTERMOST : TT_UNWIND_FAILED;
    return tt_unwinder_return_through(&walk->unwinder, NULL, slot);
}

// Go calls C on the thread's own stack. There it leaves two words, at a place that differs between
// versions: how deep the goroutine's stack was, and the goroutine, which begins with that stack's
// bounds.
static void return_to_goroutine(Walk *walk) {
    const TtUnwinder *unwinder = &walk->unwinder;
    guint64 depth, goroutine, low, high;
    for (guint64 at = *stack_pointer(walk); at < *stack_pointer(walk) + CGO_FRAME_BYTES;
         at += sizeof at)
        if (tt_unwinder_read(unwinder, at, &depth) && depth > 0 && depth < G_MAXINT32 &&
            tt_unwinder_read(unwinder, at + sizeof at, &goroutine) &&
            tt_unwinder_read(unwinder, goroutine, &low) &&
            tt_unwinder_read(unwinder, goroutine + sizeof at, &high) && low < high &&
            depth < high - low && ((high - low) & (high - low - 1)) == 0) {
            *stack_pointer(walk) = high - depth;
            return;
        }
}

static gboolean calls_c_from_go(const TtCodeFunction *function) {
    return g_str_equal(function->symbol, "runtime.asmcgocall") ||
           g_str_equal(function->symbol, "runtime.asmcgocall.abi0");
}

static TtUnwindResult step(Walk *walk, const TtCodePoint *point) {
    TtUnwinder *unwinder = &walk->unwinder;
    if (point->function->flags & TT_CODE_OUTERMOST)
        return TT_UNWIND_OUTERMOST;
    if (walk->is_return && calls_c_from_go(point->function))
        return_to_goroutine(walk);
    GBytes *rule =
        tt_symbolizer_rule(walk->walker->symbolizer, point, unwinder->state->architecture);
    if (!rule)
        return step_without_rule(walk, point);
    if (tt_unwinder_lacks_frame(unwinder, rule)) {
        guint64 slot = search_for_return(walk, point, TRUE);
        return slot ? tt_unwinder_return_through(unwinder, rule, slot) : TT_UNWIND_FAILED;
    }
    guint64 sp = *stack_pointer(walk);
    TtUnwindResult result = tt_unwinder_step(unwinder, rule);
    if (result != TT_UNWIND_CALLER || !was_read_late(walk) ||
        may_return_to(walk, unwinder->pc, point->function, TRUE))
        return result;
    // The thread has returned from this frame since. Under recursion, one further out is as good.
    *stack_pointer(walk) = sp;
    guint64 slot = search_for_return(walk, point, FALSE);
    return slot ? tt_unwinder_return_through(unwinder, NULL, slot) : TT_UNWIND_FAILED;
}

static void add_point(Walk *walk, const TtCodePoint *point) {
    const TtCodeFunction *function = point->function;
    const char *import = function->code && function->code->flags & TT_ELF_PLT
                             ? tt_elf_import_at(function->module->elf, function->code->address)
                             : NULL;
    if (import && function->module->role != TT_ROLE_RUNTIME)
        add_import(walk, function->module, import);
    else
        add_frame(walk, function, point);
}

// NULL if the walk cannot go on. Only code that stands for itself, and keeps its name, is cached.
static const TtCodePoint *find_next_point(Walk *walk) {
    // A call that never returns may be the last instruction of its function.
    const TtCodePoint *point =
        *tt_address_space_cached_point(walk->space, walk->unwinder.pc - walk->is_return);
    if (point)
        return point;
    if (walk->unwinder.state->architecture &&
        (!leave_generated_code(walk) || walk->stack->is_overhead))
        return NULL;
    guint64 address = walk->unwinder.pc - walk->is_return;
    point = find_point(walk, address);
    if (point && point->address && point->function->module->role != TT_ROLE_RUNTIME)
        *tt_address_space_cached_point(walk->space, address) = point;
    return point;
}

static gboolean walk_frames(Walk *walk) {
    const gboolean has_stack = walk->unwinder.state->architecture != NULL;
    for (int depth = 0; depth < MAX_FRAMES; depth++) {
        const TtCodePoint *point = find_next_point(walk);
        if (!point)
            return FALSE;
        add_point(walk, point);
        if (!has_stack)
            return FALSE;
        walk->stack->top = *stack_pointer(walk);
        TtUnwindResult result = step(walk, point);
        if (result == TT_UNWIND_OUTERMOST || result == TT_UNWIND_FAILED)
            return result == TT_UNWIND_OUTERMOST;
        walk->is_return = result == TT_UNWIND_CALLER;
    }
    return FALSE;
}

// The kernel does not say whether a waiting thread runs 32-bit code.
static gboolean runs_32_bit_code(TtAddressSpace *space, const TtThreadState *state) {
    const TtCodeModule *program = state->pc <= G_MAXUINT32 ? tt_address_space_program(space) : NULL;
    return program && tt_elf_info(program->elf)->bits == 32;
}

void tt_stack_walk(const TtStackWalker *walker, TtAddressSpace *space, GPid tid, gint64 time,
                   const TtThreadState *state, TtWalkedStack *stack) {
    TtThreadState own = *state;
    if (state->unknown && runs_32_bit_code(space, state))
        tt_registers_load_place(&own, state->pc, tt_thread_state_sp(state), TRUE);
    *stack = (TtWalkedStack){.frames = g_array_set_size(stack->frames, 0)};
    Walk walk = {walker, space, tid,
                 time,   stack, .may_read_late = g_get_monotonic_time() - time < STALE};
    tt_unwinder_init(&walk.unwinder, &own);
    walk.unwinder.read_beyond = read_beyond;
    walk.unwinder.data = &walk;
    stack->whole = walk_frames(&walk);
}
