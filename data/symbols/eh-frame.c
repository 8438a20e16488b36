// Reads .eh_frame and the exception tables that it points to.
//
// libdw splits the section into entries and interprets their rules, but does not export a reader
// for the encoded addresses within them.
#include "data/symbols/elf-private.h"

#include <dwarf.h>
#include <string.h>

typedef struct {
    const TtElfInfo *info;
    const TtElfSection *section;
    const guint8 *at, *end;
    gboolean failed;
} Cursor;

// What a common information entry says about the layout of its frames' entries.
typedef struct {
    guint64 offset;
    guint8 address_encoding, handlers_encoding;
    gboolean sized, signal, personality;
} Common;

static guint64 read_fixed(Cursor *cursor, guint size, gboolean is_signed) {
    if (!size || cursor->end - cursor->at < size) {
        cursor->failed = TRUE;
        return 0;
    }
    guint64 value = 0, sign = (guint64)1 << (size * 8 - 1);
    for (guint i = 0; i < size; i++)
        value = value << 8 | cursor->at[cursor->info->big_endian ? i : size - 1 - i];
    cursor->at += size;
    return is_signed ? (value ^ sign) - sign : value;
}

static guint64 read_leb128(Cursor *cursor, gboolean is_signed) {
    guint64 value = 0;
    for (guint shift = 0; shift < 64; shift += 7) {
        guint64 byte = read_fixed(cursor, 1, FALSE);
        value |= (byte & 0x7F) << shift;
        if (byte < 0x80)
            return is_signed && byte & 0x40 ? value | G_MAXUINT64 << MIN(shift + 7, 63) : value;
    }
    cursor->failed = TRUE;
    return 0;
}

static guint64 read_encoded(Cursor *cursor, guint8 encoding) {
    guint64 place = cursor->section->address + (cursor->at - cursor->section->bytes), value = 0;
    guint format = encoding & 7, relative = encoding & 0x70;
    gboolean is_signed = (encoding & DW_EH_PE_signed) != 0;
    if (format > DW_EH_PE_udata8 || (relative && relative != DW_EH_PE_pcrel))
        cursor->failed = TRUE;
    else if (format == DW_EH_PE_uleb128)
        value = read_leb128(cursor, is_signed);
    else
        value = read_fixed(cursor, format ? 1U << (format - 1) : cursor->info->bits / 8, is_signed);
    return relative && value ? value + place : value;
}

static gboolean read_common(Cursor cursor, const Dwarf_CIE *entry, Common *common) {
    const char *letters = entry->augmentation;
    common->handlers_encoding = DW_EH_PE_omit;
    common->sized = *letters == 'z';
    common->personality = strchr(letters, 'P') != NULL;
    if (!common->sized)
        return !*letters;
    cursor.at = entry->augmentation_data;
    cursor.end = cursor.at + entry->augmentation_data_size;
    for (const char *letter = letters + 1; *letter; letter++) {
        if (*letter == 'R')
            common->address_encoding = read_fixed(&cursor, 1, FALSE);
        else if (*letter == 'L')
            common->handlers_encoding = read_fixed(&cursor, 1, FALSE);
        else if (*letter == 'P')
            read_encoded(&cursor, read_fixed(&cursor, 1, FALSE));
        else if (*letter == 'S')
            common->signal = TRUE;
    }
    return !cursor.failed;
}

static void read_frame(Cursor cursor, const Dwarf_FDE *entry, GArray *commons, GArray *rows) {
    guint index = tt_rows_below(commons->data, commons->len, sizeof(Common), entry->CIE_pointer);
    if (index == commons->len || g_array_index(commons, Common, index).offset != entry->CIE_pointer)
        return;
    const Common *common = &g_array_index(commons, Common, index);
    cursor.at = entry->start;
    cursor.end = entry->end;
    TtElfFrame frame = {.signal = common->signal, .personality = common->personality};
    frame.address = read_encoded(&cursor, common->address_encoding);
    frame.size = read_encoded(&cursor, common->address_encoding & 0xF);
    if (common->sized && read_leb128(&cursor, FALSE) && common->handlers_encoding != DW_EH_PE_omit)
        frame.handlers = read_encoded(&cursor, common->handlers_encoding);
    if (!cursor.failed && frame.size && frame.size <= G_MAXUINT32)
        g_array_append_val(rows, frame);
}

static void fill_frames(TtElf *elf, GArray *rows) {
    const TtElfSection *section = tt_elf_section_named(elf, ".eh_frame");
    if (!section)
        return;
    Elf_Data data = {.d_buf = (void *)section->bytes, .d_size = section->size};
    const guint8 *identity = (const guint8 *)elf_getident(elf->file.handle, NULL);
    g_autoptr(GArray) commons = g_array_new(FALSE, FALSE, sizeof(Common));
    Cursor cursor = {.info = &elf->info, .section = section};
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next; dwarf_next_cfi(identity, &data, true, at, &next, &entry) == 0;
         at = next) {
        Common common = {.offset = at};
        if (!dwarf_cfi_cie_p(&entry))
            read_frame(cursor, &entry.fde, commons, rows);
        else if (read_common(cursor, &entry.cie, &common))
            g_array_append_val(commons, common);
    }
    g_array_sort(rows, tt_compare_addresses);
}

const TtElfFrame *tt_elf_frames(TtElf *elf, guint *count) {
    return tt_elf_table(elf, &elf->frames, sizeof(TtElfFrame), fill_frames, count);
}

const TtElfFrame *tt_elf_frame_at(TtElf *elf, guint64 address) {
    guint count;
    const TtElfFrame *rows = tt_elf_frames(elf, &count);
    return tt_row_holding(rows, count, sizeof *rows, address);
}

static Dwarf_Frame *frame_in(Dwarf_CFI *table, guint64 address) {
    Dwarf_Frame *frame;
    return dwarf_cfi_addrframe(table, address, &frame) == 0 ? frame : NULL;
}

static Dwarf_CFI *loaded_table(TtElf *elf) {
    if (!elf->unwind && tt_elf_file_handle(&elf->file))
        elf->unwind = dwarf_getcfi_elf(elf->file.handle);
    return elf->unwind;
}

Dwarf_Frame *tt_elf_unwind_frame(TtElf *elf, guint64 address) {
    TT_ELF_LOCK(elf);
    Dwarf_Frame *frame = frame_in(loaded_table(elf), address);
    return frame ? frame : frame_in(dwarf_getcfi(tt_elf_dwarf(elf)), address);
}

gboolean tt_elf_frame_rule(TtElf *elf, guint64 address, TtElfFrameRule *rule) {
    TT_ELF_LOCK(elf);
    g_autofree Dwarf_Frame *frame = frame_in(loaded_table(elf), address);
    Dwarf_Op *steps, room[3];
    size_t count;
    if (!frame || dwarf_frame_cfa(frame, &steps, &count) != 0)
        return FALSE;
    gboolean simple = count == 1 && steps->atom == DW_OP_bregx;
    rule->base = simple ? (int)steps->number : -1;
    rule->offset = simple ? (gint64)steps->number2 : 0;
    int return_column = dwarf_frame_info(frame, NULL, &rule->end, NULL);
    rule->outermost = dwarf_frame_register(frame, return_column, room, &steps, &count) == 0 &&
                      count == 0 && steps == room;
    return TRUE;
}

gboolean tt_elf_landing_pads(TtElf *elf, const TtElfFrame *frame, GArray *addresses) {
    if (!frame->handlers)
        return TRUE;
    const TtElfSection *section = tt_elf_section_at(elf, frame->handlers);
    if (!section)
        return FALSE;
    Cursor cursor = {&elf->info, section, section->bytes + (frame->handlers - section->address),
                     section->bytes + section->size, FALSE};
    guint8 encoding = read_fixed(&cursor, 1, FALSE);
    guint64 base = encoding == DW_EH_PE_omit ? frame->address : read_encoded(&cursor, encoding);
    if (read_fixed(&cursor, 1, FALSE) != DW_EH_PE_omit)
        read_leb128(&cursor, FALSE); // Where the types are.
    encoding = read_fixed(&cursor, 1, FALSE);
    guint64 size = read_leb128(&cursor, FALSE);
    if (size > (guint64)(cursor.end - cursor.at))
        return FALSE;
    for (cursor.end = cursor.at + size; cursor.at < cursor.end && !cursor.failed;) {
        read_encoded(&cursor, encoding); // The start and length of the calls that lead there.
        read_encoded(&cursor, encoding);
        guint64 offset = read_encoded(&cursor, encoding), pad = base + offset;
        read_leb128(&cursor, FALSE); // The action.
        if (offset)
            g_array_append_val(addresses, pad);
    }
    return !cursor.failed;
}
