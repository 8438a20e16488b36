#include "collector/host/sample/stacks/call-path.h"

// What the C libraries run before `main` and before a thread's function.
static const char *const start_up[] = {
    "_start",
    "_start_c",
    "__libc_start_main",
    "__libc_start_main_impl",
    "__libc_start_call_main",
    "generic_start_main",
    "libc_start_main_stage2",
    "start_thread",
    "start",
    "start_c11",
    "thread_start",
    "clone",
    "clone3",
    "__clone",
    "__clone3",
    "__GI___clone3",
    NULL,
};

static TtWalkedFrame *frame_at(const TtWalkedStack *stack, guint index) {
    return &g_array_index(stack->frames, TtWalkedFrame, index);
}

static TtModuleRole role_at(const TtWalkedStack *stack, guint index) {
    const TtCodeModule *module = frame_at(stack, index)->frame.function->module;
    return module ? module->role : TT_ROLE_ORDINARY;
}

// A build with hooks calls them when it runs alone too, and the processor does the function's own
// work meanwhile. To leave their short way out would leave that work out.
static gboolean is_in_hook(const TtWalkedStack *stack) {
    return stack->frames->len > 1 && role_at(stack, 1) != TT_ROLE_RUNTIME &&
           g_str_has_prefix(frame_at(stack, 0)->frame.function->symbol, "__cyg_profile_func_");
}

// The runtime also stands in for functions of the C library. What it calls then, it calls for the
// program; what it calls while the loader starts it, and its clock, it calls for itself.
static gboolean is_overhead(const TtWalkedStack *stack) {
    guint count = stack->frames->len, first = 0, caller;
    gboolean in_library = FALSE;
    for (; first < count && role_at(stack, first) != TT_ROLE_RUNTIME; first++) {
        if (role_at(stack, first) == TT_ROLE_ORDINARY)
            return FALSE;
        in_library |= role_at(stack, first) != TT_ROLE_VDSO;
    }
    for (caller = first; caller < count && role_at(stack, caller) == TT_ROLE_RUNTIME;)
        caller++;
    return first < count && !is_in_hook(stack) &&
           (!in_library || caller == count || role_at(stack, caller) == TT_ROLE_LOADER);
}

static void drop_runtime(TtWalkedStack *stack) {
    guint kept = 0;
    for (guint i = 0; i < stack->frames->len; i++)
        if (role_at(stack, i) != TT_ROLE_RUNTIME)
            *frame_at(stack, kept++) = *frame_at(stack, i);
    g_array_set_size(stack->frames, kept);
}

gboolean tt_call_path_is_start_up(const TtCodeFunction *function, gboolean is_near_top) {
    TtModuleRole role = function->module ? function->module->role : TT_ROLE_ORDINARY;
    const TtElfInfo *info =
        function->module && function->module->elf ? tt_elf_info(function->module->elf) : NULL;
    gboolean nameless = function->flags & TT_CODE_BUCKET ||
                        (function->code && function->code->flags & TT_ELF_NAMELESS);
    if (role == TT_ROLE_C_LIBRARY)
        return nameless || g_strv_contains(start_up, function->symbol);
    if (!info || role != TT_ROLE_ORDINARY || info->go)
        return FALSE;
    // A static program holds the C library, where "start" may also be a function of its own.
    return function->flags & TT_CODE_OUTERMOST ||
           (info->is_static && g_strv_contains(start_up, function->symbol) &&
            (!g_str_equal(function->symbol, "start") || is_near_top));
}

// Drops the C library's frames above main() or a thread's function, unless they are the whole
// stack.
static void drop_start_up(TtWalkedStack *stack) {
    guint count = stack->frames->len;
    while (count > 0 && tt_call_path_is_start_up(frame_at(stack, count - 1)->frame.function,
                                                 count + 1 >= stack->frames->len))
        count--;
    if (count > 0)
        g_array_set_size(stack->frames, count);
}

static void add(GArray *path, TtStackFrame frame) {
    if (!(frame.function->flags & TT_CODE_EXCLUDED))
        g_array_append_val(path, frame);
}

// `function` is the name that the frame was reached by.
static void add_with_inlined(GArray *path, const TtCodeFunction *function,
                             const TtCodePoint *point) {
    const GArray *inlined = point ? point->inlined : NULL;
    for (guint i = 0; inlined && i < inlined->len; i++) {
        TtStackFrame frame = g_array_index(inlined, TtStackFrame, i);
        if (i + 1 < inlined->len)
            add(path, frame);
        else
            point = frame.point;
    }
    add(path, (TtStackFrame){function, point});
}

const TtCodeFunction *tt_call_path_add_frame(const TtStackWalker *walker, TtAddressSpace *space,
                                             GArray *path, const TtStackFrame *frame,
                                             const TtWalkedFrame *caller) {
    g_assert(frame);
    const TtCallLink *link =
        caller && caller->is_call && caller->frame.point
            ? tt_call_links_find(walker->links, space, caller->frame.point, frame->function)
            : &(TtCallLink){.callee = frame->function};
    const TtCodeFunction *function = tt_call_links_usual_name(walker->links, link->callee);
    add_with_inlined(path, function, frame->point);
    for (guint i = link->count; i-- > 0;)
        add(path, link->between[i]);
    return function;
}

GArray *tt_call_path_new(const TtStackWalker *walker, TtAddressSpace *space, TtWalkedStack *stack) {
    g_assert(stack->is_overhead || stack->frames->len > 0);
    if (stack->is_overhead || is_overhead(stack))
        return NULL;
    drop_runtime(stack);
    if (stack->whole)
        drop_start_up(stack);
    GArray *path = g_array_sized_new(FALSE, FALSE, sizeof(TtStackFrame), stack->frames->len + 2);
    for (guint i = 0; i < stack->frames->len; i++)
        tt_call_path_add_frame(walker, space, path, &frame_at(stack, i)->frame,
                               i + 1 < stack->frames->len ? frame_at(stack, i + 1) : NULL);
    TtCodeBucket root = stack->whole ? TT_BUCKET_EXCLUDED : TT_BUCKET_CUT_STACK;
    if (!stack->whole || path->len == 0)
        add(path, (TtStackFrame){.function = tt_symbolizer_bucket(walker->symbolizer, root)});
    return path;
}
