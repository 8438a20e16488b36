// Reads the symbol tables of an ELF file.
#include "data/symbols/elf-private.h"

#include <string.h>

typedef struct {
    Elf *handle;
    Elf_Data *data;
    size_t names;
    int next;
} Table;

static Table table_of(Elf *handle, guint32 type) {
    GElf_Shdr header = {0};
    Elf_Data *data = elf_getdata(tt_elf_find_section(handle, type, &header), NULL);
    return (Table){handle, data, header.sh_link, 1};
}

static Table dynamic_table(TtElf *elf) {
    return table_of(tt_elf_file_handle(&elf->file), SHT_DYNSYM);
}

// A file stripped only in part keeps a table of its own, but the debug file's is the whole one.
static Table full_table(TtElf *elf) {
    Table table = table_of(tt_elf_debug_handle(elf), SHT_SYMTAB);
    if (!table.data)
        table = table_of(tt_elf_file_handle(&elf->file), SHT_SYMTAB);
    return table.data ? table : table_of(tt_elf_mini_debug_handle(elf), SHT_SYMTAB);
}

// Returns the next symbol's name, or NULL at the end.
static const char *next_symbol(Table *table, GElf_Sym *symbol) {
    if (!gelf_getsym(table->data, table->next++, symbol))
        return NULL;
    const char *name = elf_strptr(table->handle, table->names, symbol->st_name);
    return name ? name : "";
}

static gboolean find_symbol(Table table, const char *wanted, guint64 *address) {
    GElf_Sym symbol;
    for (const char *name; (name = next_symbol(&table, &symbol));) {
        if (symbol.st_shndx == SHN_UNDEF || GELF_ST_TYPE(symbol.st_info) == STT_FILE ||
            strcmp(name, wanted) != 0)
            continue;
        if (address)
            *address = symbol.st_value;
        return TRUE;
    }
    return FALSE;
}

// Of several versions of a name, the first counts.
static void index_dynamic_table(TtElf *elf) {
    if (elf->exports)
        return;
    elf->exports = g_hash_table_new(tt_hash_text, g_str_equal);
    elf->imports = g_hash_table_new(tt_hash_text, g_str_equal);
    Table table = dynamic_table(elf);
    GElf_Sym row;
    for (const char *name; (name = next_symbol(&table, &row));) {
        GHashTable *names = row.st_shndx == SHN_UNDEF ? elf->imports : elf->exports;
        if (GELF_ST_TYPE(row.st_info) != STT_FILE && !g_hash_table_contains(names, name))
            g_hash_table_insert(names, (gpointer)name, GSIZE_TO_POINTER(row.st_value));
    }
}

gboolean tt_elf_imports(TtElf *elf, const char *symbol) {
    TT_ELF_LOCK(elf);
    index_dynamic_table(elf);
    return g_hash_table_contains(elf->imports, symbol);
}

gboolean tt_elf_defines(TtElf *elf, const char *symbol, guint64 *address) {
    TT_ELF_LOCK(elf);
    gpointer exported;
    index_dynamic_table(elf);
    if (!g_hash_table_lookup_extended(elf->exports, symbol, NULL, &exported))
        return find_symbol(full_table(elf), symbol, address);
    if (address)
        *address = GPOINTER_TO_SIZE(exported);
    return TRUE;
}

gboolean tt_elf_exports(TtElf *elf, const char *symbol) {
    TT_ELF_LOCK(elf);
    index_dynamic_table(elf);
    return g_hash_table_contains(elf->exports, symbol);
}

static gboolean in_code(const Table *table, const GElf_Sym *symbol) {
    GElf_Shdr header;
    return symbol->st_shndx != SHN_UNDEF && symbol->st_shndx < SHN_LORESERVE &&
           gelf_getshdr(elf_getscn(table->handle, symbol->st_shndx), &header) &&
           header.sh_flags & SHF_EXECINSTR && symbol->st_value - header.sh_addr < header.sh_size;
}

static const char *without_version(TtElf *elf, const char *name) {
    const char *version = strchr(name + 1, '@');
    return version && !elf->info.go ? g_string_chunk_insert_len(elf->strings, name, version - name)
                                    : name;
}

static void read_labels(TtElf *elf, Table table, gboolean exported, GArray *rows) {
    const char *file = NULL;
    GElf_Sym symbol;
    for (const char *name; (name = next_symbol(&table, &symbol));) {
        guint8 type = GELF_ST_TYPE(symbol.st_info), binding = GELF_ST_BIND(symbol.st_info);
        if (type == STT_FILE)
            file = *name ? name : NULL;
        if (!*name || type == STT_SECTION || !in_code(&table, &symbol))
            continue;
        // A linker makes hidden symbols local too, but those are unique in the module.
        gboolean is_static =
            binding == STB_LOCAL && GELF_ST_VISIBILITY(symbol.st_other) == STV_DEFAULT;
        TtElfLabel row = {
            // The low bit marks Thumb code.
            .address = elf->info.machine == EM_ARM ? symbol.st_value & ~1UL : symbol.st_value,
            .size = symbol.st_size,
            .name = without_version(elf, name),
            .file = is_static ? file : NULL,
            .type = type,
            .binding = binding,
            .exported = exported && binding != STB_LOCAL,
        };
        g_array_append_val(rows, row);
    }
}

static void fill_labels(TtElf *elf, GArray *rows) {
    read_labels(elf, full_table(elf), FALSE, rows);
    read_labels(elf, dynamic_table(elf), TRUE, rows);
    g_array_sort(rows, tt_compare_addresses);
}

const TtElfLabel *tt_elf_labels(TtElf *elf, guint *count) {
    return tt_elf_table(elf, &elf->labels, sizeof(TtElfLabel), fill_labels, count);
}

static void fill_variables(TtElf *elf, GArray *rows) {
    Table table = full_table(elf);
    if (!table.data)
        table = dynamic_table(elf);
    GElf_Sym symbol;
    for (const char *name; (name = next_symbol(&table, &symbol));) {
        if (!*name || GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_shndx == SHN_UNDEF ||
            symbol.st_size == 0)
            continue;
        TtElfLabel row = {symbol.st_value, symbol.st_size, .name = without_version(elf, name)};
        g_array_append_val(rows, row);
    }
    g_array_sort(rows, tt_compare_addresses);
}

const char *tt_elf_variable_at(TtElf *elf, guint64 address, guint64 *offset) {
    guint count;
    gconstpointer rows =
        tt_elf_table(elf, &elf->variables, sizeof(TtElfLabel), fill_variables, &count);
    const TtElfLabel *variable = tt_row_holding(rows, count, sizeof *variable, address);
    *offset = variable ? address - variable->address : 0;
    return variable ? variable->name : NULL;
}
