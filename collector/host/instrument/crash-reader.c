#include "collector/host/instrument/crash-reader.h"

#include "collector/host/sample/stacks/call-path.h"
#include "collector/host/unwind/registers.h"
#include "data/demangle/demangle.h"
#include "data/demangle/short-names.h"

#include <signal.h>
#include <string.h>

typedef struct {
    GPid pid;
    TtCrash crash;
} Entry;

struct TtCrashReader {
    const TtRecordOptions *options;
    TtSamplerHost host;
    GArray *entries;
    GStringChunk *strings;
    // Made at the first crash. The sampler has its own, on another thread, or may not be running.
    TtModuleSet *modules;
    TtStackWalker walker;
};

TtCrashReader *tt_crash_reader_new(const TtRecordOptions *options, TtSamplerHost host) {
    TtCrashReader *reader = g_new0(TtCrashReader, 1);
    reader->options = options;
    reader->host = host;
    reader->entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    reader->strings = g_string_chunk_new(256);
    return reader;
}

void tt_crash_reader_free(TtCrashReader *reader) {
    if (reader->modules) {
        tt_stack_pages_free(reader->walker.pages);
        tt_call_links_free(reader->walker.links);
        tt_symbolizer_free(reader->walker.symbolizer);
        tt_module_set_free(reader->modules);
    }
    g_array_unref(reader->entries);
    g_string_chunk_free(reader->strings);
    g_free(reader);
}

static gboolean prepare_walker(TtCrashReader *reader) {
    if (reader->modules)
        return TRUE;
    reader->modules = tt_module_set_new(reader->options, NULL);
    if (!reader->modules)
        return FALSE;
    TtSymbolizer *symbolizer = tt_symbolizer_new(reader->modules, reader->options);
    reader->walker = (TtStackWalker){.symbolizer = symbolizer,
                                     .links = tt_call_links_new(symbolizer, reader->options),
                                     .pages = tt_stack_pages_new(),
                                     .host = &reader->host};
    return TRUE;
}

// A call through a bad pointer faults where there is no code, and is its caller's fault.
static void return_from_nowhere(TtThreadState *state, const GArray *mappings) {
    const TtMapping *mapping = tt_mappings_find(mappings, state->pc);
    if ((mapping && mapping->executable) || state->stack_size < sizeof state->pc)
        return;
    memcpy(&state->pc, state->stack, sizeof state->pc);
    state->pc--;
    state->stack += sizeof state->pc;
    state->stack_size -= sizeof state->pc;
    state->registers[state->architecture->stack_pointer] += sizeof state->pc;
}

// A handler that reports a fault and then raises it again is not where the program crashed.
static void drop_handler(TtWalkedStack *stack) {
    for (guint i = 1; i < stack->frames->len; i++) {
        if (!g_array_index(stack->frames, TtWalkedFrame, i).is_call) {
            g_array_remove_range(stack->frames, 0, i);
            return;
        }
    }
}

static gboolean is_programs_own(const TtStackFrame *frame) {
    const TtCodeModule *module = frame->function->module;
    if (!module || module->role != TT_ROLE_ORDINARY || g_str_has_prefix(module->path, "/lib") ||
        g_str_has_prefix(module->path, "/usr/lib"))
        return FALSE;
    // The standard library's templates are compiled into the program.
    g_autofree char *name = tt_demangle(frame->function->symbol);
    g_autofree char *bare = tt_bare_name(name ? name : "", NULL);
    return !g_str_has_prefix(bare, "std::") && !g_str_has_prefix(bare, "core::") &&
           !g_str_has_prefix(bare, "__gnu_cxx::");
}

static const char *name_of(TtCrashReader *reader, const TtStackFrame *frame) {
    g_autofree char *name = tt_demangle(frame->function->symbol);
    return g_string_chunk_insert_const(reader->strings, name ? name : frame->function->symbol);
}

static void name_place(TtCrashReader *reader, const GArray *path, TtCrash *crash) {
    const TtStackFrame *frames = (const TtStackFrame *)path->data;
    guint own = 0;
    while (own < path->len && !is_programs_own(&frames[own]))
        own++;
    own = own < path->len ? own : 0;
    if (!frames[own].function->module)
        return;
    crash->function = name_of(reader, &frames[own]);
    crash->callee = own ? name_of(reader, &frames[own - 1]) : NULL;
    const char *file;
    guint32 line;
    if (frames[own].point && tt_code_point_line(frames[own].point, &file, &line) && file) {
        crash->file = g_string_chunk_insert_const(reader->strings, file);
        crash->line = line;
    }
}

static void unwind(TtCrashReader *reader, TtCrashNote *note, TtCrash *crash) {
    g_autofree char *text = g_strndup(note->maps, MIN(note->maps_size, sizeof note->maps));
    g_autoptr(GArray) mappings = tt_mappings_parse(text);
    guint64 registers[TT_MAX_REGISTERS + 1] = {0};
    memcpy(registers, note->registers, sizeof note->registers);
    TtThreadState state = {.stack = note->stack,
                           .stack_size = MIN(note->stack_size, sizeof note->stack)};
    tt_registers_load(&state, registers, FALSE);
    if (!state.architecture || mappings->len == 0 || !prepare_walker(reader))
        return;
    return_from_nowhere(&state, mappings);
    TtAddressSpace *space = tt_address_space_new(reader->modules, note->pid, FALSE, NULL);
    tt_address_space_map(space, mappings);
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(TtWalkedFrame));
    TtWalkedStack stack = {.frames = frames};
    tt_stack_walk(&reader->walker, space, note->pid, note->time / 1000, &state, &stack);
    if (note->was_sent && note->signal != SIGABRT)
        drop_handler(&stack);
    g_autoptr(GArray) path = frames->len ? tt_call_path_new(&reader->walker, space, &stack) : NULL;
    if (path)
        name_place(reader, path, crash);
    tt_address_space_free(space);
}

void tt_crash_reader_collect(TtCrashReader *reader, TtHeader *header) {
    for (TtCrashNote *shared = header->crashes; shared < header->crashes + TT_CRASH_NOTES;
         shared++) {
        if (__atomic_load_n(&shared->stage, __ATOMIC_ACQUIRE) != TT_CRASH_READY)
            continue;
        // The program can write over the shared one at any time.
        g_autofree TtCrashNote *note = g_memdup2(shared, sizeof *note);
        __atomic_store_n(&shared->stage, TT_CRASH_FREE, __ATOMIC_RELEASE);
        if (note->pid <= 0 || note->signal <= 0 || note->signal >= NSIG)
            continue;
        Entry entry = {note->pid, {.signal = note->signal}};
        unwind(reader, note, &entry.crash);
        g_array_append_val(reader->entries, entry);
    }
}

void tt_crash_reader_build(const TtCrashReader *reader, TtBuilder *builder) {
    GArray *processes = tt_builder_session(builder)->processes;
    for (guint i = 0; i < reader->entries->len; i++) {
        const Entry *entry = &g_array_index(reader->entries, Entry, i);
        // A process has a row for each program that it executed.
        for (guint row = processes->len; row-- > 0;) {
            TtProcess *process = &g_array_index(processes, TtProcess, row);
            if (process->pid == entry->pid) {
                process->crash = tt_builder_copy_crash(builder, entry->crash);
                break;
            }
        }
    }
}
