#include "data/symbols/go-table.h"

#include "data/symbols/elf-contents.h"

#include <string.h>

#define MAGIC_1_18 0xFFFFFFF0U
#define MAGIC_1_20 0xFFFFFFF1U

// The header has 8 bytes, and then these words.
enum { COUNT, FILE_COUNT, TEXT, NAMES, UNITS, FILES, VALUES, INDEX, HEADER_WORDS };
enum { QUANTUM_BYTE = 6, WORD_SIZE_BYTE = 7 };

// An entry of the index holds a function's start and the place of its record.
enum { ENTRY_SIZE = 8, RECORD_NAME = 4, RECORD_ARGUMENTS = 8, RECORD_FRAME_SIZES = 16 };

// Go 1.20 put another word before the flags.
enum { RECORD_FLAGS_1_18 = 37, RECORD_FLAGS_1_20 = 41 };
enum { FLAG_TOP_FRAME = 1, FLAG_WRITES_SP = 2, FLAG_ASSEMBLY = 4 };

typedef struct {
    const guint8 *bytes;
    guint64 size;
    guint64 header[HEADER_WORDS];
} Table;

// What lies outside the table reads as 0.
static guint64 read_number(const Table *table, guint64 offset, guint size) {
    guint64 value = 0;
    for (guint i = 0; offset < table->size && size <= table->size - offset && i < size; i++)
        value |= (guint64)table->bytes[offset + i] << 8 * i;
    return value;
}

// In a position-independent program, a pointer's value is in its relocation.
static guint64 read_pointer(TtElf *elf, const TtElfSection *section, guint64 offset, guint word) {
    const TtElfRelocation *relocation = tt_elf_relocation_at(elf, section->address + offset);
    return relocation ? relocation->target
                      : read_number(&(Table){.bytes = section->bytes, .size = section->size},
                                    offset, word);
}

// From Go 1.26 on, only the module data says where the code begins. It has a section of its own
// then, and begins with the table's address.
static guint64 find_text(TtElf *elf, guint64 table, guint word) {
    enum { MODULE_TEXT = 22 }; // Words.
    const TtElfSection *module = tt_elf_section_named(elf, ".go.module");
    return module && read_pointer(elf, module, 0, word) == table
               ? read_pointer(elf, module, (guint64)MODULE_TEXT * word, word)
               : 0;
}

static gboolean open_table(TtElf *elf, Table *table) {
    const TtElfSection *section = tt_elf_section_named(elf, ".gopclntab");
    if (!section)
        section = tt_elf_section_named(elf, ".data.rel.ro.gopclntab");
    if (!section)
        return FALSE;
    *table = (Table){.bytes = section->bytes, .size = section->size};
    guint64 magic = read_number(table, 0, 4);
    guint word = tt_elf_info(elf)->bits / 8;
    if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) ||
        read_number(table, WORD_SIZE_BYTE, 1) != word)
        return FALSE;
    for (guint i = 0; i < HEADER_WORDS; i++)
        table->header[i] = read_number(table, 8 + i * word, word);
    const TtElfRelocation *text = tt_elf_relocation_at(elf, section->address + 8 + TEXT * word);
    if (text)
        table->header[TEXT] = text->target;
    if (!table->header[TEXT])
        table->header[TEXT] = find_text(elf, section->address, word);
    return table->header[TEXT] && table->header[COUNT] < table->size / ENTRY_SIZE;
}

// The entry after the last one holds where the code ends.
static guint64 start_of(const Table *table, guint64 index) {
    return table->header[TEXT] + read_number(table, table->header[INDEX] + index * ENTRY_SIZE, 4);
}

static guint64 field_of(const Table *table, guint64 index, guint field) {
    guint64 record = read_number(table, table->header[INDEX] + index * ENTRY_SIZE + 4, 4);
    return read_number(table, table->header[INDEX] + record + field, 4);
}

static const char *name_of(const Table *table, guint64 index) {
    guint64 name = table->header[NAMES] + field_of(table, index, RECORD_NAME);
    return name < table->size && table->bytes[name] &&
                   memchr(table->bytes + name, '\0', table->size - name)
               ? (const char *)table->bytes + name
               : NULL;
}

void tt_elf_list_go(TtElf *elf, GArray *functions) {
    Table table;
    if (!open_table(elf, &table))
        return;
    guint64 covered = 0;
    for (guint64 i = 0; i < table.header[COUNT]; i++) {
        guint64 start = start_of(&table, i), end = start_of(&table, i + 1);
        const char *name = name_of(&table, i);
        if (start < covered || end <= start || !name)
            continue;
        TtElfFunction function = {start, (guint32)(end - start), .symbol = name};
        g_array_append_val(functions, function);
        covered = end;
    }
}

static guint32 read_varint(const Table *table, guint64 *offset) {
    guint32 value = 0;
    for (guint shift = 0; shift < 32; shift += 7) {
        guint32 byte = (guint32)read_number(table, (*offset)++, 1);
        value |= (byte & 0x7F) << shift;
        if (byte < 0x80)
            break;
    }
    return value;
}

static gboolean find_index(const Table *table, guint64 address, guint64 *index) {
    guint64 low = 0, high = table->header[COUNT];
    if (address < start_of(table, low) || address >= start_of(table, high))
        return FALSE;
    while (high - low > 1) {
        guint64 middle = low + (high - low) / 2;
        *(start_of(table, middle) <= address ? &low : &high) = middle;
    }
    *index = low;
    return TRUE;
}

gboolean tt_elf_has_go_table(TtElf *elf) {
    Table table;
    return open_table(elf, &table);
}

gboolean tt_elf_go_function(TtElf *elf, guint64 address, TtGoFunction *function) {
    Table table;
    guint64 index;
    if (!open_table(elf, &table) || !find_index(&table, address, &index))
        return FALSE;
    const char *name = name_of(&table, index);
    guint64 flags =
        field_of(&table, index,
                 read_number(&table, 0, 4) == MAGIC_1_18 ? RECORD_FLAGS_1_18 : RECORD_FLAGS_1_20);
    *function = (TtGoFunction){
        .start = start_of(&table, index),
        .end = start_of(&table, index + 1),
        .name = name,
        .arguments = (gint32)field_of(&table, index, RECORD_ARGUMENTS),
        .is_assembly = (flags & FLAG_ASSEMBLY) != 0,
        .switches_stacks = (flags & (FLAG_TOP_FRAME | FLAG_WRITES_SP)) != 0,
    };
    return name && field_of(&table, index, RECORD_FRAME_SIZES);
}

gboolean tt_elf_go_frame_size(TtElf *elf, guint64 address, guint32 *size) {
    Table table;
    guint64 low;
    if (!open_table(elf, &table) || !find_index(&table, address, &low))
        return FALSE;
    // Pairs follow: a change of the size, zigzag-encoded, and how much code the new size is for.
    guint64 pairs = field_of(&table, low, RECORD_FRAME_SIZES);
    guint64 offset = table.header[VALUES] + pairs, end = start_of(&table, low);
    *size = G_MAXUINT32;
    for (guint32 change; pairs && (change = read_varint(&table, &offset));) {
        *size += change & 1 ? ~(change >> 1) : change >> 1;
        end += read_varint(&table, &offset) * read_number(&table, QUANTUM_BYTE, 1);
        if (address < end)
            return TRUE;
    }
    return FALSE;
}
