#include "data/formats/callgrind/names.h"

#include "data/formats/io/text.h"
#include "data/util/hash.h"

#include <glib/gi18n.h>

gboolean tt_callgrind_number(TtText word, guint64 *value) {
    guint base = tt_text_take_prefix(&word, "0x") ? 16 : 10;
    return tt_text_unsigned(word, base, value) && (base == 16 || *value <= G_MAXINT64);
}

static void release(gpointer name) {
    if (name)
        g_rc_box_release(name);
}

// A name begins with its number, and so is its own key.
TtCallgrindNames tt_callgrind_names_new(void) {
    return (TtCallgrindNames){
        .low = g_ptr_array_new_with_free_func(release),
        .high = g_hash_table_new_full(tt_hash_int64, g_int64_equal, release, NULL)};
}

void tt_callgrind_names_clear(TtCallgrindNames *names) {
    g_ptr_array_unref(names->low);
    g_hash_table_unref(names->high);
    release(names->plain);
}

static TtCallgrindName *find(const TtCallgrindNames *names, guint64 number) {
    TtCallgrindName *name = number < names->low->len ? names->low->pdata[number] : NULL;
    return name ? name : g_hash_table_lookup(names->high, &number);
}

static void define(TtCallgrindNames *names, TtCallgrindName *name) {
    if (name->number > 2 * ++names->count + 1024) {
        g_hash_table_add(names->high, name);
        return;
    }
    if (name->number >= names->low->len)
        g_ptr_array_set_size(names->low, (int)name->number + 1);
    release(names->low->pdata[name->number]);
    names->low->pdata[name->number] = name;
}

TtCallgrindName *tt_callgrind_names_take(TtCallgrindNames *names, TtInput *input, TtText text) {
    text = tt_text_trim(text);
    char *close = tt_text_find(text, ')');
    guint64 number = 0;
    gboolean numbered = close && *text.start == '(' &&
                        tt_callgrind_number((TtText){text.start + 1, close}, &number);
    if (numbered)
        text = tt_text_trim((TtText){close + 1, text.end});
    if (numbered && tt_text_is_empty(text)) {
        TtCallgrindName *known = find(names, number);
        if (!known && !tt_input_line_is_open(input))
            tt_input_fail(input, TT_ERROR_DAMAGED,
                          _("Name number %lu is used before it is defined, so lines are missing "
                            "above. Copy the file again."),
                          (gulong)number);
        return known;
    }
    if (!tt_input_check_name(input, tt_text_length(text)))
        return NULL;
    TtCallgrindName *name = g_rc_box_alloc0(sizeof *name + tt_text_length(text) + 1);
    name->number = number;
    name->function = TT_NO_ID;
    memcpy(name->text, text.start, tt_text_length(text));
    if (numbered) {
        define(names, name);
    } else {
        release(names->plain);
        names->plain = name;
    }
    return name;
}
