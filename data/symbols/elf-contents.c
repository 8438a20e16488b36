// Sections, dynamic relocations and the PLT of an ELF file.
#include "data/symbols/elf-private.h"

#include <string.h>

guint tt_rows_below(gconstpointer rows, guint count, gsize row_size, guint64 address) {
    guint low = 0, high = count;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (*(const guint64 *)((const char *)rows + middle * row_size) < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

gconstpointer tt_row_holding(gconstpointer rows, guint count, gsize row_size, guint64 address) {
    guint next = tt_rows_below(rows, count, row_size, address + 1);
    const guint64 *row =
        next ? (const guint64 *)((const char *)rows + (next - 1) * row_size) : NULL;
    return row && address - row[0] < row[1] ? row : NULL;
}

int tt_compare_addresses(gconstpointer a, gconstpointer b) {
    guint64 first = *(const guint64 *)a, second = *(const guint64 *)b;
    return (first > second) - (first < second);
}

gconstpointer tt_elf_table(TtElf *elf, GArray **table, gsize row_size,
                           void (*fill)(TtElf *elf, GArray *rows), guint *count) {
    GArray *rows = g_atomic_pointer_get(table);
    if (!rows) {
        TT_ELF_LOCK(elf);
        rows = *table;
        if (!rows) {
            rows = g_array_sized_new(FALSE, FALSE, row_size, 1);
            fill(elf, rows);
            g_atomic_pointer_set(table, rows);
        }
    }
    *count = rows->len;
    return rows->data;
}

static void fill_sections(TtElf *elf, GArray *rows) {
    Elf *handle = tt_elf_file_handle(&elf->file);
    size_t names;
    if (elf_getshdrstrndx(handle, &names) < 0)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(handle, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC) ||
            header.sh_type == SHT_NOBITS)
            continue;
        const char *name = elf_strptr(handle, names, header.sh_name);
        Elf_Data *data = elf_rawdata(section, NULL);
        if (!data || !data->d_size || header.sh_addr > G_MAXUINT64 - data->d_size)
            continue;
        TtElfSection row = {
            .address = header.sh_addr,
            .size = data->d_size,
            .name = name ? name : "",
            .bytes = data->d_buf,
            .type = header.sh_type,
            .executable = (header.sh_flags & SHF_EXECINSTR) != 0,
            .writable = (header.sh_flags & SHF_WRITE) != 0,
        };
        g_array_append_val(rows, row);
    }
    g_array_sort(rows, tt_compare_addresses);
}

const TtElfSection *tt_elf_sections(TtElf *elf, guint *count) {
    return tt_elf_table(elf, &elf->sections, sizeof(TtElfSection), fill_sections, count);
}

const TtElfSection *tt_elf_section_at(TtElf *elf, guint64 address) {
    guint count;
    const TtElfSection *rows = tt_elf_sections(elf, &count);
    return tt_row_holding(rows, count, sizeof *rows, address);
}

const TtElfSection *tt_elf_section_named(TtElf *elf, const char *name) {
    guint count;
    const TtElfSection *rows = tt_elf_sections(elf, &count);
    for (guint i = 0; i < count; i++)
        if (strcmp(rows[i].name, name) == 0)
            return &rows[i];
    return NULL;
}

static void fill_section_names(TtElf *elf, GArray *rows) {
    Elf *handle = tt_elf_file_handle(&elf->file);
    size_t names;
    GElf_Shdr header;
    if (elf_getshdrstrndx(handle, &names) < 0)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(handle, section));)
        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS && header.sh_size > 0)
            g_array_append_vals(rows, &(const char *){elf_strptr(handle, names, header.sh_name)},
                                1);
}

gboolean tt_elf_has_section(TtElf *elf, const char *name) {
    guint count;
    const char *const *names =
        tt_elf_table(elf, &elf->section_names, sizeof *names, fill_section_names, &count);
    for (guint i = 0; i < count; i++)
        if (g_strcmp0(names[i], name) == 0)
            return TRUE;
    return FALSE;
}

const guint8 *tt_elf_bytes(TtElf *elf, guint64 address, guint64 size) {
    const TtElfSection *section = tt_elf_section_at(elf, address);
    if (!section || size > section->size - (address - section->address))
        return NULL;
    return section->bytes + (address - section->address);
}

static void read_relocations(Elf *handle, Elf_Scn *section, const GElf_Shdr *header, GArray *rows) {
    GElf_Shdr symbols_header;
    Elf_Scn *symbols_section = elf_getscn(handle, header->sh_link);
    if (!gelf_getshdr(symbols_section, &symbols_header))
        return;
    Elf_Data *symbols = elf_getdata(symbols_section, NULL), *data = elf_getdata(section, NULL);
    GElf_Rela entry;
    for (int i = 0; gelf_getrela(data, i, &entry); i++) {
        TtElfRelocation row = {entry.r_offset, entry.r_addend, NULL, GELF_R_TYPE(entry.r_info)};
        GElf_Sym symbol;
        int index = (int)GELF_R_SYM(entry.r_info);
        if (index && gelf_getsym(symbols, index, &symbol)) {
            row.symbol = elf_strptr(handle, symbols_header.sh_link, symbol.st_name);
            row.target += symbol.st_shndx == SHN_UNDEF ? 0 : symbol.st_value;
        }
        g_array_append_val(rows, row);
    }
}

static void fill_relocations(TtElf *elf, GArray *rows) {
    Elf *handle = tt_elf_file_handle(&elf->file);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(handle, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
            header.sh_flags & SHF_ALLOC)
            read_relocations(handle, section, &header, rows);
    g_array_sort(rows, tt_compare_addresses);
}

const TtElfRelocation *tt_elf_relocations(TtElf *elf, guint *count) {
    return tt_elf_table(elf, &elf->relocations, sizeof(TtElfRelocation), fill_relocations, count);
}

const TtElfRelocation *tt_elf_relocation_at(TtElf *elf, guint64 address) {
    guint count;
    const TtElfRelocation *rows = tt_elf_relocations(elf, &count);
    guint at = tt_rows_below(rows, count, sizeof *rows, address);
    return at < count && rows[at].address == address ? &rows[at] : NULL;
}

gboolean tt_elf_is_plt(const TtElfSection *section) {
    return section->executable &&
           (g_str_has_prefix(section->name, ".plt") || strcmp(section->name, ".iplt") == 0);
}

// An x86-64 entry is "jmp *slot(%rip)", perhaps after endbr64, mold's "mov $index,%r11d" or bnd.
guint64 tt_elf_plt_slot(TtElf *elf, guint64 entry, guint64 *jump) {
    const TtElfSection *section = tt_elf_section_at(elf, entry);
    if (elf->info.machine != EM_X86_64 || !section || !tt_elf_is_plt(section))
        return 0;
    guint8 code[24] = {0};
    guint64 offset = entry - section->address;
    memcpy(code, section->bytes + offset, MIN(sizeof code, section->size - offset));
    guint at = memcmp(code, "\xF3\x0F\x1E\xFA", 4) == 0 ? 4 : 0;
    at += code[at] == 0x41 && code[at + 1] == 0xBB ? 6 : 0;
    if (jump)
        *jump = entry + at;
    at += code[at] == 0xF2;
    if (code[at] != 0xFF || code[at + 1] != 0x25)
        return 0;
    gint32 distance;
    memcpy(&distance, code + at + 2, sizeof distance);
    return entry + at + 6 + GINT32_FROM_LE(distance);
}

const char *tt_elf_import_at(TtElf *elf, guint64 address) {
    guint64 slot = tt_elf_plt_slot(elf, address, NULL);
    const TtElfRelocation *relocation = tt_elf_relocation_at(elf, slot ? slot : address);
    return relocation && relocation->symbol && *relocation->symbol ? relocation->symbol : NULL;
}

// Entries take 16 bytes, or 8 where none is bound lazily.
static void list_entries(TtElf *elf, const TtElfSection *section, GArray *functions) {
    guint32 size = 0;
    for (guint64 at = section->address; at < section->address + section->size; at += size) {
        gboolean entry = tt_elf_plt_slot(elf, at, NULL) != 0;
        const guint8 *bytes = tt_elf_bytes(elf, at, 8);
        size = entry && bytes && memcmp(bytes + 6, "\x66\x90", 2) == 0 ? 8 : 16;
        const char *import = entry ? tt_elf_import_at(elf, at) : NULL;
        if (!import)
            continue;
        g_autofree char *symbol = g_strconcat(import, "@plt", NULL);
        TtElfFunction row = {at,   size, TT_ELF_PLT, g_string_chunk_insert(elf->strings, symbol),
                             NULL, 0};
        g_array_append_val(functions, row);
    }
}

void tt_elf_list_plt(TtElf *elf, GArray *functions) {
    guint count;
    const TtElfSection *sections = tt_elf_sections(elf, &count);
    for (guint i = 0; i < count; i++)
        if (tt_elf_is_plt(&sections[i]))
            list_entries(elf, &sections[i], functions);
}
