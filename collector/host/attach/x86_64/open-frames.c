#include "collector/host/attach/open-frames.h"

#include "collector/protocol/stubs.h"
#include "data/symbols/elf-contents.h"

#include <string.h>

enum { CALL = 0xE8, CALL_SIZE = 5, SLOT_CALL_SIZE = 6, WORD = 8 };

static gint32 read_distance(const guint8 *end) {
    gint32 distance;
    memcpy(&distance, end - sizeof distance, sizeof distance);
    return distance;
}

static gboolean is_slot_call(const guint8 *code) {
    return code[0] == 0xFF && code[1] == 0x15;
}

// A trampoline begins with its function, and then calls through a word of the area.
static void add_timed(GHashTable *timed, const TtPlan *plan, const guint32 *places, guint count) {
    const guint8 *area = TT_PLAN_ROWS(plan, area, guint8);
    for (guint i = 0; i < count; i++) {
        guint32 at = places[i], end = at + WORD + SLOT_CALL_SIZE;
        if (end > plan->area.count || at % WORD || !is_slot_call(area + at + WORD))
            continue;
        guint64 function;
        memcpy(&function, area + at, sizeof function);
        guint32 word = end + read_distance(area + end);
        if (word <= offsetof(TtArea, enter))
            g_hash_table_add(timed, GSIZE_TO_POINTER(function & TT_CALLEE_ADDRESS));
        else if (word == offsetof(TtArea, by_caller) && !(function & TT_CALLEE_NEVER_TIMED))
            g_hash_table_add(timed,
                             GSIZE_TO_POINTER(tt_callee_of(function, end) & TT_CALLEE_ADDRESS));
    }
}

GHashTable *tt_open_frames_list_timed(const TtPlan *plan) {
    GHashTable *timed = g_hash_table_new(NULL, NULL);
    if (plan) {
        add_timed(timed, plan, TT_PLAN_ROWS(plan, addresses, guint32), plan->addresses.count);
        add_timed(timed, plan, TT_PLAN_ROWS(plan, distances, guint32), plan->distances.count);
    }
    return timed;
}

// The GOT slot that a call which returns to `end` goes through, or 0.
static guint64 slot_called_before(TtElf *elf, guint64 end) {
    const guint8 *code = tt_elf_bytes(elf, end - SLOT_CALL_SIZE, SLOT_CALL_SIZE);
    guint64 target = code ? end + read_distance(code + SLOT_CALL_SIZE) : 0;
    if (code && is_slot_call(code))
        return target;
    return code && code[1] == CALL ? tt_elf_plt_slot(elf, target, NULL) : 0;
}

// Where the function's first call of the entry hook returns to, if that is no later than `pc`.
static guint64 find_hook(TtElf *elf, const TtElfFunction *function, guint64 pc) {
    for (guint64 end = function->address + CALL_SIZE; end <= pc; end++) {
        guint64 slot = slot_called_before(elf, end);
        if (slot && g_strcmp0(tt_elf_import_at(elf, slot), "__cyg_profile_func_enter") == 0)
            return end;
    }
    return 0;
}

// A clone or a fragment, such as "parse.cold", goes by the address of the function itself.
static guint64 original_of(TtElf *elf, const TtElfFunction *function) {
    guint64 address = function->address;
    if (strchr(function->symbol, '.') && !(function->flags & TT_ELF_NAMELESS)) {
        g_autofree char *name = g_strndup(function->symbol, strcspn(function->symbol, "."));
        tt_elf_defines(elf, name, &address);
    }
    return address;
}

gboolean tt_open_frames_is_at_entry(const TtTargetFrame *frame) {
    return !frame->is_call && frame->function && !(frame->function->flags & TT_ELF_FRAGMENT) &&
           frame->pc - frame->module->bias == frame->function->address;
}

static gboolean is_timed(const TtTargetModule *module, guint64 address) {
    return g_hash_table_contains(module->trampolines, GSIZE_TO_POINTER(address));
}

static TtOpenFrame own_frame(const TtTargetFrame *frame, const TtTargetFrame *caller) {
    const TtTargetModule *module = frame->module;
    const TtElfFunction *function = frame->function;
    if (!function || tt_open_frames_is_at_entry(frame))
        return (TtOpenFrame){0};
    guint64 address = function->address, bias = module->bias;
    if (module->has_hooks) {
        guint64 hook = find_hook(module->elf, function, frame->pc - bias);
        address = hook ? bias + original_of(module->elf, function) : 0;
        return (TtOpenFrame){address, caller->pc, bias + hook, frame->sp, frame->top - frame->sp,
                             FALSE};
    }
    if (function->flags & TT_ELF_FRAGMENT && strrchr(function->symbol, '.')) {
        const char *suffix = strrchr(function->symbol, '.');
        g_autofree char *name = g_strndup(function->symbol, (gsize)(suffix - function->symbol));
        tt_elf_defines(module->elf, name, &address);
    }
    address = is_timed(module, address) ? bias + address : 0;
    return (TtOpenFrame){address, caller->pc, 0, frame->top - WORD, WORD, FALSE};
}

static TtOpenFrame library_frame(const TtTargetFrame *frame, const TtTargetFrame *caller) {
    const TtTargetModule *module = caller->module;
    guint64 slot =
        module != frame->module ? slot_called_before(module->elf, caller->pc - module->bias) : 0;
    guint64 address = slot && is_timed(module, slot) ? module->bias + slot : 0;
    return (TtOpenFrame){address, caller->pc, 0, frame->top - WORD, WORD, FALSE};
}

static gboolean has_handlers(const TtTargetFrame *frame) {
    const TtElfFrame *row =
        tt_elf_frame_at(frame->module->elf, frame->pc - frame->is_call - frame->module->bias);
    return row && row->personality;
}

static gboolean may_be_unwinding(const TtTargetFrame *frame) {
    const char *soname = tt_elf_info(frame->module->elf)->soname;
    // A stripped program may hold its own copy of the unwinder.
    return (frame->function &&
            (g_str_has_prefix(frame->function->symbol, "_Unwind_") ||
             frame->function->flags & TT_ELF_NAMELESS) &&
            !frame->module->is_libc) ||
           (soname && g_str_has_prefix(soname, "libgcc_s.")) ||
           (!frame->module->is_libc && has_handlers(frame));
}

static void add(GArray *found, TtOpenFrame frame, gboolean keeps_return) {
    frame.keeps_return = keeps_return;
    if (frame.function)
        g_array_append_val(found, frame);
}

void tt_open_frames_find(const TtTargetStack *stack, TtThreadSlot *slot) {
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(TtOpenFrame));
    gboolean unwinding = FALSE;
    for (guint i = 0; i + 1 < stack->frames->len && !stack->in_runtime; i++) {
        const TtTargetFrame *frame = tt_target_frame(stack, i), *caller = frame + 1;
        if (caller->pc_word)
            continue;
        // Return addresses are going to be replaced, so nothing beyond a guess is used.
        if (!frame->top || !caller->module)
            break;
        // An exception on its way has noted the frame that will catch it, and would no longer
        // recognise that behind a return stub.
        unwinding |= may_be_unwinding(frame);
        gboolean keeps_return = unwinding && has_handlers(caller);
        add(found, own_frame(frame, caller), keeps_return);
        add(found, library_frame(frame, caller), keeps_return);
    }
    // Of a very deep stack, the middle is left out.
    if (found->len > TT_THREAD_SLOT_FRAMES)
        g_array_remove_range(found, TT_THREAD_SLOT_FRAMES / 2, found->len - TT_THREAD_SLOT_FRAMES);
    for (slot->frame_count = 0; slot->frame_count < found->len; slot->frame_count++)
        slot->frames[slot->frame_count] =
            g_array_index(found, TtOpenFrame, found->len - 1 - slot->frame_count);
}
