// Works out a module's functions from its symbols and its unwind table.
#include "data/symbols/elf-private.h"

#include "data/symbols/go-table.h"

#include <string.h>

static gboolean is_function(const TtElfLabel *label) {
    return label->type == STT_FUNC || label->type == STT_GNU_IFUNC;
}

// Hand-written assembly often leaves out the type. "$x" and the like only mark a kind of content.
static gboolean may_be_function(const TtElfLabel *label) {
    return is_function(label) ||
           (label->type == STT_NOTYPE && *label->name != '$' && *label->name != '.');
}

// Lower is better: "malloc" before "__libc_malloc", and "f" before "f.localalias". A resolver's
// own name comes before that of the function it stands for.
static int compare_aliases(const TtElfLabel *a, const TtElfLabel *b) {
    const TtElfLabel *labels[] = {a, b};
    gsize keys[2][6];
    for (int i = 0; i < 2; i++) {
        const TtElfLabel *label = labels[i];
        gboolean mangled = label->name[0] == '_' && g_ascii_isupper(label->name[1]) &&
                           strchr("ZDR", label->name[1]);
        keys[i][0] = label->type == STT_FUNC ? 0 : label->type == STT_GNU_IFUNC ? 1 : 2;
        keys[i][1] = !label->exported;
        keys[i][2] = mangled ? 0 : strspn(label->name, "_");
        keys[i][3] = label->binding == STB_LOCAL;
        keys[i][4] = strlen(label->name);
        keys[i][5] = label->binding == STB_WEAK;
    }
    for (gsize k = 0; k < G_N_ELEMENTS(keys[0]); k++)
        if (keys[0][k] != keys[1][k])
            return keys[0][k] < keys[1][k] ? -1 : 1;
    return strcmp(a->name, b->name);
}

static gboolean has_part(const char *symbol, const char *part) {
    const char *found = strstr(symbol, part);
    return found && (!found[strlen(part)] || found[strlen(part)] == '.');
}

// Compilers split off cold pieces, and BOLT warm ones too.
static gboolean is_fragment(const char *symbol) {
    return has_part(symbol, ".cold") || has_part(symbol, ".warm") || strstr(symbol, ".__part.");
}

// Makes one function of the labels at one address; returns whether they are more than a label.
static gboolean merge_aliases(const TtElfLabel *labels, guint count, TtElfFunction *function) {
    const TtElfLabel *best = NULL;
    *function = (TtElfFunction){.address = labels->address};
    for (const TtElfLabel *label = labels; label < labels + count; label++) {
        if (!may_be_function(label))
            continue;
        if (!best || compare_aliases(label, best) < 0)
            best = label;
        function->size = MAX(function->size, MIN(label->size, G_MAXUINT32));
        function->flags |= (label->type == STT_GNU_IFUNC ? TT_ELF_RESOLVER : 0) |
                           (label->exported ? TT_ELF_EXPORTED : 0);
    }
    if (!best)
        return FALSE;
    function->symbol = best->name;
    function->local_file = best->file;
    function->flags |= is_fragment(best->name) ? TT_ELF_FRAGMENT : 0;
    function->flags |= strstr(best->name, ".part.") && !is_fragment(best->name) ? TT_ELF_PART : 0;
    return is_function(best);
}

static void add_named(TtElf *elf, GArray *rows) {
    guint count;
    const TtElfLabel *labels = tt_elf_labels(elf, &count);
    guint64 covered = 0;
    for (guint first = 0, end = 0; first < count; first = end) {
        while (end < count && labels[end].address == labels[first].address)
            end++;
        TtElfFunction function;
        gboolean typed = merge_aliases(labels + first, end - first, &function);
        if (!function.symbol)
            continue;
        const TtElfSection *section = tt_elf_section_at(elf, function.address);
        const TtElfFrame *frame = tt_elf_frame_at(elf, function.address);
        gboolean framed = frame && frame->address == function.address;
        if ((section && tt_elf_is_plt(section)) ||
            (!typed && (function.address < covered || (frame && !framed))))
            continue;
        function.flags |= typed ? 0 : TT_ELF_UNTYPED;
        if (!function.size && framed)
            function.size = frame->size;
        covered = MAX(covered, function.address + function.size);
        g_array_append_val(rows, function);
    }
}

// What a stripped Go program still exports is C code, or is in Go's table too.
static void add_stripped_go(TtElf *elf, GArray *rows) {
    if (!elf->info.go || tt_elf_defines(elf, "runtime.text", NULL))
        return;
    guint named = rows->len;
    tt_elf_list_go(elf, rows);
    if (rows->len == named)
        return;
    const TtElfFunction *all = (const TtElfFunction *)rows->data;
    guint64 first = all[named].address, last = all[rows->len - 1].address;
    while (named-- > 0)
        if (all[named].address >= first && all[named].address <= last)
            g_array_remove_index_fast(rows, named);
    g_array_sort(rows, tt_compare_addresses);
}

static char *name_by_address(TtElf *elf, guint64 address) {
    const char *slash = strrchr(elf->info.path, '/');
    return g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", slash ? slash + 1 : elf->info.path,
                           address);
}

void tt_elf_add_nameless(TtElf *elf, GArray *functions, guint64 address, guint64 size,
                         guint32 flags) {
    g_autofree char *symbol = name_by_address(elf, address);
    TtElfFunction row = {.address = address,
                         .size = (guint32)MIN(size, G_MAXUINT32),
                         .flags = TT_ELF_NAMELESS | flags,
                         .symbol = g_string_chunk_insert(elf->strings, symbol)};
    g_array_append_val(functions, row);
}

// Adds the frames that overlap none of the functions in `rows`, which are in order.
static void add_nameless(TtElf *elf, GArray *rows) {
    guint count, named = rows->len, next = 0;
    const TtElfFrame *frames = tt_elf_frames(elf, &count);
    guint64 covered = 0;
    for (const TtElfFrame *frame = frames; frame < frames + count; frame++) {
        const TtElfFunction *known = (const TtElfFunction *)rows->data;
        for (; next < named && known[next].address <= frame->address; next++)
            covered = MAX(covered, known[next].address + MAX(known[next].size, 1));
        const TtElfSection *section = tt_elf_section_at(elf, frame->address);
        if (frame->address < covered || !section || !section->executable ||
            tt_elf_is_plt(section) ||
            (next < named && known[next].address < frame->address + frame->size))
            continue;
        tt_elf_add_nameless(elf, rows, frame->address, frame->size, 0);
        covered = frame->address + frame->size;
    }
}

static void extend_unsized(TtElf *elf, GArray *rows) {
    for (guint i = 0; i < rows->len; i++) {
        TtElfFunction *function = &g_array_index(rows, TtElfFunction, i);
        if (function->size)
            continue;
        const TtElfSection *section = tt_elf_section_at(elf, function->address);
        guint64 end = section ? section->address + section->size : G_MAXUINT64;
        if (i + 1 < rows->len)
            end = MIN(end, function[1].address);
        function->size = end == G_MAXUINT64 ? 1 : MIN(end - function->address, G_MAXUINT32);
        function->flags |= TT_ELF_UNSIZED;
    }
}

static guint hash_static(gconstpointer row) {
    const TtElfFunction *function = row;
    return tt_hash_text(function->symbol) * 31 + tt_hash_text(function->local_file);
}

static gboolean same_static(gconstpointer first, gconstpointer second) {
    const TtElfFunction *a = first, *b = second;
    return strcmp(a->symbol, b->symbol) == 0 && strcmp(a->local_file, b->local_file) == 0;
}

// The symbol table has no folders, so a/util.c and b/util.c become "util.c" and "util.c (2)".
static void number_namesakes(TtElf *elf, GArray *rows) {
    g_autoptr(GHashTable) seen = g_hash_table_new(hash_static, same_static);
    for (guint i = 0; i < rows->len; i++) {
        TtElfFunction *function = &g_array_index(rows, TtElfFunction, i);
        if (!function->local_file)
            continue;
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(seen, function)) + 1;
        g_hash_table_insert(seen, function, GUINT_TO_POINTER(number));
        if (number == 1)
            continue;
        g_autofree char *file = g_strdup_printf("%s (%u)", function->local_file, number);
        function->local_file = g_string_chunk_insert(elf->strings, file);
    }
}

static void mark_namesakes(GArray *rows) {
    g_autoptr(GHashTable) seen = g_hash_table_new(tt_hash_text, g_str_equal);
    for (guint i = 0; i < rows->len; i++) {
        TtElfFunction *function = &g_array_index(rows, TtElfFunction, i);
        if (!function->local_file)
            continue;
        TtElfFunction *first = g_hash_table_lookup(seen, function->symbol);
        if (first) {
            first->flags |= TT_ELF_NAMESAKE;
            function->flags |= TT_ELF_NAMESAKE;
        } else {
            g_hash_table_insert(seen, (gpointer)function->symbol, function);
        }
    }
}

// The length of "parse" in "parse.part.0.cold", or with `whole` unset that of "parse.part.0".
static gsize stem_length(const char *symbol, gboolean whole) {
    static const char *const marks[] = {".cold", ".warm", ".__part.", ".part."};
    gsize length = strlen(symbol);
    for (gsize i = 0; i < G_N_ELEMENTS(marks) - !whole; i++) {
        const char *mark = strstr(symbol, marks[i]);
        length = mark ? MIN(length, (gsize)(mark - symbol)) : length;
    }
    return length;
}

static char *key_of(const char *symbol, gsize length, const char *local_file) {
    return g_strdup_printf("%.*s %s", (int)length, symbol, local_file ? local_file : "");
}

// Among static namesakes, a piece belongs to the one of the same file.
static void find_owners(GArray *rows) {
    const guint32 piece = TT_ELF_FRAGMENT | TT_ELF_PART;
    g_autoptr(GHashTable) named = g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, NULL);
    TtElfFunction *first = (TtElfFunction *)rows->data, *end = first + rows->len;
    gboolean any = FALSE;
    for (const TtElfFunction *row = first; row < end; row++)
        any |= (row->flags & piece) != 0;
    for (TtElfFunction *row = first; any && row < end; row++)
        g_hash_table_insert(named, key_of(row->symbol, strlen(row->symbol), row->local_file), row);
    for (TtElfFunction *row = first; any && row < end; row++)
        for (int attempt = 0; attempt < 4 && row->flags & piece && !row->owner; attempt++) {
            g_autofree char *key = key_of(row->symbol, stem_length(row->symbol, attempt < 2),
                                          attempt % 2 ? NULL : row->local_file);
            TtElfFunction *owner = g_hash_table_lookup(named, key);
            if (!owner || owner == row)
                continue;
            row->owner = owner->address;
            owner->flags |= row->flags & TT_ELF_PART ? TT_ELF_HAS_PARTS : 0;
        }
}

static void fill_functions(TtElf *elf, GArray *rows) {
    add_named(elf, rows);
    add_stripped_go(elf, rows);
    add_nameless(elf, rows);
    tt_elf_list_plt(elf, rows);
    g_array_sort(rows, tt_compare_addresses);
    extend_unsized(elf, rows);
    tt_elf_search_code(elf, rows);
    find_owners(rows);
    number_namesakes(elf, rows);
    mark_namesakes(rows);
}

const TtElfFunction *tt_elf_functions(TtElf *elf, guint *count) {
    return tt_elf_table(elf, &elf->functions, sizeof(TtElfFunction), fill_functions, count);
}

const TtElfFunction *tt_elf_function_at(TtElf *elf, guint64 address) {
    // Assembly may put further entry points, with sizes of their own, inside a function.
    enum { NESTED = 8 };
    guint count;
    const TtElfFunction *rows = tt_elf_functions(elf, &count);
    guint next = tt_rows_below(rows, count, sizeof *rows, address + 1);
    for (guint back = 1; back <= MIN(next, NESTED); back++)
        if (address - rows[next - back].address < rows[next - back].size)
            return &rows[next - back];
    return NULL;
}

TtId tt_elf_add_function(TtElf *elf, TtBuilder *builder, guint64 address) {
    const TtElfFunction *piece = tt_elf_function_at(elf, address);
    const TtElfFunction *found =
        piece && piece->owner ? tt_elf_function_at(elf, piece->owner) : piece;
    g_autofree char *made_up = found ? NULL : name_by_address(elf, address);
    TtElfFunction function = found ? *found : (TtElfFunction){address, .symbol = made_up};
    // The start of the function was inlined everywhere.
    g_autofree char *stem = function.flags & TT_ELF_PART
                                ? g_strndup(function.symbol, stem_length(function.symbol, TRUE))
                                : NULL;
    function.symbol = stem ? stem : function.symbol;
    const char *file = function.local_file;
    guint32 line = 0;
    if (!tt_elf_declaration(elf, function.address, &file, &line))
        tt_elf_line_at(elf, function.address, &file, &line);

    // Each file that includes a header gets its own copy of the static functions there.
    g_autofree char *base = function.flags & TT_ELF_NAMESAKE ? g_path_get_basename(file) : NULL;
    TtFunction identity = {
        .symbol = function.symbol,
        .file = file,
        .compile_unit =
            base && !g_str_equal(base, function.local_file) ? function.local_file : NULL,
        .flags = function.local_file ? TT_FUNCTION_LOCAL : 0,
    };
    TtId id = tt_builder_function_like(builder, &identity, tt_elf_add_module(elf, builder));
    TtFunction *row = tt_builder_edit_function(builder, id);
    if (!row->address) {
        row->file = tt_builder_intern(builder, file);
        row->line = line;
        row->address = function.address;
        row->size = function.size;
        g_autofree char *names = tt_elf_folded_names(elf, &function);
        row->name = names ? tt_builder_intern(builder, names) : row->name;
    }
    row->flags |= function.flags & (TT_ELF_PART | TT_ELF_HAS_PARTS) ? TT_FUNCTION_SPLIT : 0;
    return id;
}
