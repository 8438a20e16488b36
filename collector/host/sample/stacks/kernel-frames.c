#include "collector/host/sample/stacks/kernel-frames.h"

#include "data/symbols/elf-contents.h"

#include <linux/perf_event.h>
#include <string.h>

// Reading the kernel's symbols takes longer than many programs run, and every program spends a
// moment in the kernel. So the first of that time stays with the functions that entered it.
enum { UNNAMED_NANOSECONDS = 20000000 };

typedef struct {
    guint64 address;
    const char *name;
} Symbol;

struct TtKernelFrames {
    TtSymbolizer *symbolizer;
    gint64 unnamed;
    char *text;      // What the names point into.
    GArray *symbols; // NULL until they are read.
};

TtKernelFrames *tt_kernel_frames_new(TtSymbolizer *symbolizer) {
    return g_memdup2(&(TtKernelFrames){.symbolizer = symbolizer}, sizeof(TtKernelFrames));
}

void tt_kernel_frames_free(TtKernelFrames *kernel) {
    g_clear_pointer(&kernel->symbols, g_array_unref);
    g_free(kernel->text);
    g_free(kernel);
}

// A line is "ffffffff81000000 T _stext", perhaps with a tab and a module. A user who may not know
// the addresses reads zeros.
static void read_symbols(TtKernelFrames *kernel) {
    kernel->symbols = g_array_new(FALSE, FALSE, sizeof(Symbol));
    if (!g_file_get_contents("/proc/kallsyms", &kernel->text, NULL, NULL))
        return;
    for (char *rest = kernel->text, *line; (line = strsep(&rest, "\n"));) {
        char *type;
        Symbol symbol = {.address = g_ascii_strtoull(line, &type, 16)};
        if (!symbol.address || strlen(type) < 4 || !strchr("tTwW", type[1]))
            continue;
        // A piece such as "name.cold" belongs to its function.
        type[3 + strcspn(type + 3, "\t.")] = '\0';
        symbol.name = type + 3;
        g_array_append_val(kernel->symbols, symbol);
    }
    g_array_sort(kernel->symbols, tt_compare_addresses);
}

void tt_kernel_frames_add(TtKernelFrames *kernel, const TtThreadState *state, gint64 time,
                          GArray *path) {
    if (!state->kernel_stack || !state->in_kernel)
        return;
    if (!kernel->symbols && (kernel->unnamed += time) < UNNAMED_NANOSECONDS)
        return;
    if (!kernel->symbols)
        read_symbols(kernel);
    const Symbol *symbols = (const Symbol *)kernel->symbols->data;
    guint added = 0;
    for (guint i = 0; i < state->kernel_depth; i++) {
        // All but the first are return addresses.
        guint64 address = state->kernel_stack[i] - (added > 0);
        guint next = tt_rows_below(symbols, kernel->symbols->len, sizeof *symbols, address + 1);
        if (state->kernel_stack[i] >= (guint64)PERF_CONTEXT_MAX || next == 0)
            continue;
        TtStackFrame frame = {
            .function = tt_symbolizer_kernel_function(kernel->symbolizer, symbols[next - 1].name)};
        if (!(frame.function->flags & TT_CODE_EXCLUDED))
            g_array_insert_vals(path, added++, &frame, 1);
    }
}
