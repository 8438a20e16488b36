#include "collector/host/attach/target.h"

#include "collector/host/attach/allocator.h"
#include "collector/host/attach/open-frames.h"
#include "collector/host/attach/seccomp-check.h"
#include "collector/host/attach/signal-frames.h"
#include "collector/host/instrument/freestanding.h"
#include "collector/host/patch/coverage.h"
#include "collector/host/ptrace/remote-call.h"
#include "collector/host/unwind/unwind.h"
#include "data/symbols/elf-contents.h"
#include "data/util/hash.h"

#include <string.h>

enum { LONGEST_COPY = 1 << 20, MAX_FRAMES = 1 << 15, PAGE = 4096 };

static void free_module(gpointer data) {
    TtTargetModule *module = data;
    if (!module)
        return;
    tt_elf_unref(module->elf);
    g_hash_table_unref(module->trampolines);
    g_hash_table_unref(module->allocating);
    g_hash_table_unref(module->rules);
    g_free(module);
}

TtTarget *tt_target_new(TtInstrument *instrument, GPid pid, TtElf *freestanding) {
    TtTarget *target = g_new0(TtTarget, 1);
    target->instrument = instrument;
    target->pid = pid;
    target->freestanding = freestanding ? tt_elf_ref(freestanding) : NULL;
    target->known = g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, free_module);
    target->modules = g_ptr_array_new();
    return target;
}

void tt_target_free(TtTarget *target) {
    g_clear_pointer(&target->freestanding, tt_elf_unref);
    g_ptr_array_unref(target->modules);
    g_hash_table_unref(target->known);
    g_free(target);
}

static TtElf *open_file(TtTarget *target, GPid task, const TtMapping *mapping,
                        const TtPlan **plan) {
    TtInstrument *instrument = target->instrument;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&instrument->lock);
    TtModuleRegistration known = tt_module_registry_register(
        instrument->registry, task, mapping->start, "",
        (TtModuleLoading){.is_freestanding = target->freestanding != NULL}, NULL);
    TtElf *elf = tt_module_registry_elf(instrument->registry, tt_place(known.id, 0));
    *plan = known.plan;
    return elf ? tt_elf_ref(elf) : NULL;
}

// A mapping begins at the start of a page, which may lie before its segment.
static gboolean find_bias(TtElf *elf, const TtMapping *mapping, guint64 *bias) {
    guint64 address;
    for (guint64 skip = 0; skip < PAGE; skip += sizeof skip)
        if (tt_elf_address_of_offset(elf, mapping->offset + skip, &address) &&
            tt_elf_section_at(elf, address) && tt_elf_section_at(elf, address)->executable) {
            *bias = mapping->start + skip - address;
            return TRUE;
        }
    if (!tt_elf_address_of_offset(elf, mapping->offset, &address))
        return FALSE;
    *bias = mapping->start - address;
    return TRUE;
}

static TtTargetModule *new_module(TtTarget *target, GPid task, const TtMapping *mapping) {
    TtTargetModule module = {0};
    g_autoptr(TtElf) elf = g_str_equal(mapping->path, "[vdso]")
                               ? tt_mapping_open_vdso(mapping)
                               : open_file(target, task, mapping, &module.plan);
    if (!elf || !find_bias(elf, mapping, &module.bias))
        return NULL;
    const char *soname = tt_elf_info(elf)->soname ? tt_elf_info(elf)->soname : "";
    module.elf = tt_elf_ref(elf);
    module.trampolines = tt_open_frames_list_timed(module.plan);
    module.has_hooks = tt_module_has_hooks(elf);
    module.is_loader = g_str_has_prefix(soname, "ld-linux");
    module.is_libc = g_str_has_prefix(soname, "libc.so");
    module.is_runtime = g_str_equal(soname, TT_RUNTIME_NAME);
    module.is_allocator = *soname && tt_elf_exports(elf, "malloc");
    module.allocating = *soname ? g_hash_table_new(NULL, NULL) : tt_allocator_find_functions(elf);
    module.rules = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
    // Tables are read on first use, which had better not be while the process stands still.
    if (module.plan || module.has_hooks || module.is_libc)
        tt_elf_function_at(elf, 0);
    tt_elf_relocation_at(elf, 0);
    return g_memdup2(&module, sizeof module);
}

static void update(TtTarget *target, GPid task, const GArray *mappings) {
    g_ptr_array_set_size(target->modules, 0);
    for (guint i = 0; i < mappings->len; i++) {
        const TtMapping *mapping = &g_array_index(mappings, TtMapping, i);
        if (!mapping->executable ||
            (*mapping->path != '/' && !g_str_equal(mapping->path, "[vdso]")))
            continue;
        g_autofree char *key =
            g_strdup_printf("%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %s",
                            mapping->start - mapping->offset, mapping->inode, mapping->path);
        gpointer module;
        if (!g_hash_table_lookup_extended(target->known, key, NULL, &module)) {
            module = new_module(target, task, mapping);
            g_hash_table_insert(target->known, g_steal_pointer(&key), module);
        }
        if (module && !g_ptr_array_find(target->modules, module, NULL))
            g_ptr_array_add(target->modules, module);
    }
}

void tt_target_prepare(TtTarget *target) {
    g_autoptr(GArray) mappings = tt_mappings_read(target->pid);
    update(target, target->pid, mappings);
}

gboolean tt_target_read_attachment(TtTarget *target, const TtThreadStopper *stopper) {
    TtAttachment *attachment = &target->attachment;
    if (target->attachment_at &&
        tt_stopper_read(stopper, target->attachment_at, attachment, sizeof *attachment) &&
        attachment->magic == TT_ATTACHMENT_MAGIC && attachment->layout_magic == TT_LAYOUT_MAGIC)
        return TRUE;
    *attachment = (TtAttachment){.segment = -1};
    return FALSE;
}

void tt_target_set_freestanding(TtTarget *target, guint64 bias) {
    target->freestanding_at = bias;
    target->attachment_at =
        bias ? tt_freestanding_symbol(target->freestanding, bias, TT_ATTACHMENT_SYMBOL) : 0;
}

TtThreadStopper *tt_target_stop(TtTarget *target, GError **error) {
    tt_target_prepare(target);
    TtThreadStopper *stopper = tt_stopper_new(target->pid, error);
    if (!stopper)
        return NULL;
    if (!tt_seccomp_check_attach(stopper, &target->instrument->segment.header->filters, error)) {
        tt_stopper_free(stopper);
        return NULL;
    }
    update(target, tt_stopper_thread(stopper, 0)->tid, stopper->mappings);
    if (target->freestanding && !target->freestanding_at)
        tt_target_set_freestanding(target, tt_freestanding_find(target->freestanding, stopper));
    // An earlier attach may have left its stubs on the stacks.
    for (guint i = 0; i < target->modules->len && !target->attachment_at && !target->freestanding;
         i++) {
        const TtTargetModule *module = target->modules->pdata[i];
        guint64 address;
        if (module->is_runtime && tt_elf_defines(module->elf, TT_ATTACHMENT_SYMBOL, &address))
            target->attachment_at = module->bias + address;
    }
    tt_target_read_attachment(target, stopper);
    return stopper;
}

const TtTargetModule *tt_target_libc(const TtTarget *target) {
    // The program's own is the highest. A copy in a dlmopen() namespace was mapped later, so lower.
    for (guint i = target->modules->len; i-- > 0;)
        if (((const TtTargetModule *)target->modules->pdata[i])->is_libc)
            return target->modules->pdata[i];
    return NULL;
}

static const TtTargetModule *module_at(const TtTarget *target, guint64 address) {
    for (guint i = 0; i < target->modules->len; i++) {
        const TtTargetModule *module = target->modules->pdata[i];
        const TtElfInfo *info = tt_elf_info(module->elf);
        if (address - module->bias >= info->start && address - module->bias < info->end)
            return module;
    }
    return NULL;
}

static GBytes *rule_at(const TtTargetModule *module, guint64 address,
                       const TtArchitecture *architecture) {
    gpointer key = GSIZE_TO_POINTER(address), rule;
    if (!g_hash_table_lookup_extended(module->rules, key, NULL, &rule)) {
        g_autofree Dwarf_Frame *frame = tt_elf_unwind_frame(module->elf, address);
        rule = frame ? tt_unwind_rule(frame, architecture) : NULL;
        g_hash_table_insert(module->rules, key, rule);
    }
    return rule;
}

// Copies the stack from where `unwinder` stands, which may be on another stack by now.
static void copy_stack(const TtThreadStopper *stopper, const TtUnwinder *unwinder,
                       TtThreadState *state) {
    memcpy(state->registers, unwinder->registers, sizeof state->registers);
    guint64 sp = state->registers[state->architecture->stack_pointer];
    const TtMapping *mapping = tt_mappings_find(stopper->mappings, sp);
    state->stack_size = mapping ? MIN(mapping->end - sp, LONGEST_COPY) : 0;
    state->stack = g_realloc(state->stack, state->stack_size);
    if (!tt_stopper_read(stopper, sp, state->stack, state->stack_size))
        state->stack_size = 0;
}

static void look_through_stub(const TtTarget *target, const TtThreadStopper *stopper, guint64 *pc) {
    const TtAttachment *attachment = &target->attachment;
    if (*pc < attachment->stubs || *pc >= attachment->stubs_end || !attachment->stub_size)
        return;
    guint64 index = (*pc - attachment->stubs) / attachment->stub_size;
    tt_stopper_read(stopper, attachment->return_addresses + index * sizeof *pc, pc, sizeof *pc);
}

// Completes `frame`, and moves `unwinder` on to its caller.
static TtUnwindResult step(TtTarget *target, TtUnwinder *unwinder, TtTargetFrame *frame) {
    const TtArchitecture *architecture = unwinder->state->architecture;
    // A call that never returns may be the last instruction of its function.
    guint64 address = frame->pc - frame->is_call;
    const TtTargetModule *module = frame->module = module_at(target, address);
    GBytes *rule = module ? rule_at(module, address - module->bias, architecture) : NULL;
    frame->function = module ? tt_elf_function_at(module->elf, address - module->bias) : NULL;
    TtUnwindResult result = tt_unwinder_step(unwinder, rule);
    // Without an unwind rule the step went by the frame pointer, which is only a guess.
    if (rule && result == TT_UNWIND_CALLER)
        frame->top = unwinder->registers[architecture->stack_pointer];
    return result;
}

static TtTargetStack unwind(TtTarget *target, const TtThreadStopper *stopper,
                            const TtStoppedThread *thread) {
    TtTargetStack stack = {.frames = g_array_new(FALSE, FALSE, sizeof(TtTargetFrame))};
    TtThreadState state = thread->state;
    TtUnwinder unwinder;
    tt_unwinder_init(&unwinder, &state);
    copy_stack(stopper, &unwinder, &state);
    TtTargetFrame frame = {0};
    TtUnwindResult result = TT_UNWIND_CALLER;
    while (result < TT_UNWIND_OUTERMOST && stack.frames->len < MAX_FRAMES) {
        if (frame.is_call)
            look_through_stub(target, stopper, &unwinder.pc);
        frame.pc = unwinder.pc;
        frame.sp = unwinder.registers[state.architecture->stack_pointer];
        result = step(target, &unwinder, &frame);
        stack.in_runtime |= frame.module && frame.module->is_runtime;
        stack.in_remote_call |= tt_remote_call_is_at(stopper, frame.pc);
        g_array_append_val(stack.frames, frame);
        gboolean interrupted = result == TT_UNWIND_INTERRUPTED;
        frame =
            (TtTargetFrame){.is_call = !interrupted,
                            .pc_word = interrupted ? tt_remote_call_signal_pc_word(frame.sp) : 0};
        if (interrupted)
            copy_stack(stopper, &unwinder, &state);
    }
    g_free(state.stack);
    stack.is_whole = result == TT_UNWIND_OUTERMOST;
    return stack;
}

// No call is under way as far as that runtime cares, and musl and Go have no unwind tables.
static TtTargetStack find_resumptions(const TtTarget *target, const TtThreadStopper *stopper,
                                      const TtStoppedThread *thread) {
    TtTargetStack stack = {.frames = g_array_new(FALSE, FALSE, sizeof(TtTargetFrame))};
    tt_signal_frames_find(stopper, thread, stack.frames);
    for (guint i = 0; i < stack.frames->len; i++) {
        guint64 pc = tt_target_frame(&stack, i)->pc;
        stack.in_runtime |= target->freestanding_at &&
                            pc - target->freestanding_at < tt_elf_info(target->freestanding)->end;
    }
    stack.in_remote_call = tt_remote_call_is_at(stopper, tt_target_frame(&stack, 0)->pc);
    return stack;
}

static void clear_stack(gpointer stack) {
    g_array_unref(((TtTargetStack *)stack)->frames);
}

GArray *tt_target_unwind(TtTarget *target, const TtThreadStopper *stopper) {
    GArray *stacks = g_array_new(FALSE, FALSE, sizeof(TtTargetStack));
    g_array_set_clear_func(stacks, clear_stack);
    for (guint i = 0; i < stopper->threads->len; i++) {
        const TtStoppedThread *thread = tt_stopper_thread(stopper, i);
        TtTargetStack stack = target->freestanding ? find_resumptions(target, stopper, thread)
                                                   : unwind(target, stopper, thread);
        guint64 sp = tt_target_frame(&stack, 0)->sp;
        const TtAttachment *attachment = &target->attachment;
        stack.in_remote_call |=
            sp - attachment->slots < attachment->slot_count * TT_THREAD_SLOT_SIZE ||
            sp - attachment->spare_slot < TT_THREAD_SLOT_SIZE;
        g_array_append_val(stacks, stack);
    }
    return stacks;
}
