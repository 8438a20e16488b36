#include "data/demangle/libiberty.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_HARMLESS = 1000,
    MOST_HARMLESS_DOUBLINGS = 16,
    EXPANSION = 256, // Output allowed for each byte of the symbol.
};

typedef struct {
    GString *text;
    gsize limit;
    jmp_buf escape;
} Output;

// The printers that take a callback keep their state on the stack, so they can be left at any time.
static void collect(const char *text, size_t size, void *data) {
    Output *output = data;
    if (output->text->len + size > output->limit)
        longjmp(output->escape, 1);
    g_string_append_len(output->text, text, (gssize)size);
}

static gboolean print_rust(const char *symbol, Output *output) {
    if (setjmp(output->escape))
        return FALSE;
    return rust_demangle_callback(symbol, 0, collect, output);
}

static gboolean print_cxx(struct demangle_component *tree, int options, Output *output) {
    if (setjmp(output->escape))
        return FALSE;
    return cplus_demangle_print_callback(options, tree, collect, output);
}

// cplus_demangle_v3() would build the tree on the stack, and so refuses symbols above 1 kB, which
// templates often give.
static gboolean demangle_cxx(const char *symbol, int options, Output *output) {
    void *memory = NULL;
    struct demangle_component *tree = cplus_demangle_v3_components(symbol, options, &memory);
    gboolean printed = tree && print_cxx(tree, options, output);
    free(memory);
    return printed;
}

char *tt_libiberty_demangle(const char *symbol, TtMangling mangling) {
    Output output = {.limit = strlen(symbol) * EXPANSION};
    if (mangling == TT_MANGLING_D) {
        g_autofree char *name = dlang_demangle(symbol, DMGL_DLANG);
        return name && strlen(name) <= output.limit ? g_steal_pointer(&name) : NULL;
    }
    output.text = g_string_new(NULL);
    int options = DMGL_ANSI | (mangling == TT_MANGLING_CXX ? DMGL_PARAMS : 0);
    gboolean done = mangling == TT_MANGLING_RUST ? print_rust(symbol, &output)
                                                 : demangle_cxx(symbol, options, &output);
    return g_string_free(output.text, !done);
}

static guint count_letters(const char *symbol, const char *letters) {
    guint count = 0;
    for (const char *at = symbol; (at = strpbrk(at, letters)); at++)
        count++;
    return count;
}

static guint count_pairs(const char *symbol, const char *pair) {
    guint count = 0;
    for (const char *at = symbol; (at = strstr(at, pair)); at++)
        count++;
    return count;
}

// How often the work could double, at most, where the limit on output would not stop it.
static guint doublings(const char *symbol, TtMangling mangling) {
    if (mangling == TT_MANGLING_D) // Back references, and what may be parsed twice.
        return count_letters(symbol, "QFUWVRYT");
    if (mangling == TT_MANGLING_RUST) // A binder counts up to any number.
        return g_str_has_prefix(symbol, "_R") && strchr(symbol, 'G') ? G_MAXUINT : 0;
    // A conversion operator may be parsed twice, and the search for a pack visits every
    // substitution without printing it.
    gboolean packs = strstr(symbol, "Dp") || strstr(symbol, "sp") || strstr(symbol, "sZ");
    return count_pairs(symbol, "cv") + (packs ? count_letters(symbol, "ST") / 2 : 0);
}

gboolean tt_libiberty_is_harmless(const char *symbol, TtMangling mangling) {
    return strlen(symbol) <= LONGEST_HARMLESS &&
           doublings(symbol, mangling) <= MOST_HARMLESS_DOUBLINGS;
}
