// Reads and writes folded stacks: "main;work;leaf 12", one stack and its weight on each line.
#include "data/formats/common/codecs.h"
#include "data/formats/common/export-notes.h"
#include "data/formats/common/import.h"
#include "data/formats/common/stacks.h"
#include "data/formats/common/unique-names.h"
#include "data/formats/io/text.h"

#include <glib/gi18n.h>

typedef struct {
    TtText stack;
    gint64 weight;
    gboolean rounded;
} Line;

static gboolean is_digits(TtText text, char highest) {
    for (const char *at = text.start; at < text.end; at++)
        if (*at < '0' || *at > highest)
            return FALSE;
    return TRUE;
}

static gboolean parse_line(TtText text, Line *line) {
    TtText whole = tt_text_take_last_word(&text), fraction = {whole.end, whole.end};
    char *point = tt_text_find(whole, '.');
    if (point) {
        fraction.start = point + 1;
        whole.end = point;
    }
    line->stack = tt_text_trim(text);
    if (tt_text_is_empty(line->stack) || !is_digits(whole, '9') || !is_digits(fraction, '9') ||
        !tt_text_signed(whole, &line->weight))
        return FALSE;
    line->rounded = !is_digits(fraction, '0');
    line->weight = tt_figure_add(line->weight, line->rounded && *fraction.start >= '5');
    return TRUE;
}

static gboolean is_comment(TtText text) {
    return tt_text_is_empty(tt_text_trim(text)) ||
           (tt_text_take_prefix(&text, "# ") && !tt_text_find(text, ';'));
}

// Differential flame graphs are made of "main;work 10 12", with an old weight and a new one.
static gboolean ends_in_a_weight(TtText stack) {
    return parse_line(stack, &(Line){0});
}

// Much prose has a line that ends in a number, so nearly all lines must, and they must be stacks.
gboolean tt_folded_recognise(const char *head, gsize size) {
    TtText rest = tt_text_of(head, size), text;
    guint good = 0, bad = 0, stacks = 0, phrases = 0;
    if (memchr(head, 0, size))
        return FALSE;
    for (Line line; tt_text_take_line(&rest, &text);) {
        gboolean overlong = tt_text_is_empty(rest) && tt_text_length(text) > TT_INPUT_HEAD / 4;
        if (is_comment(text))
            continue;
        if (overlong && tt_text_find(text, ';')) {
            good++;
            stacks++;
        } else if (parse_line(text, &line)) {
            good++;
            stacks += tt_text_find(line.stack, ';') != NULL;
            phrases += tt_text_find(line.stack, ' ') && !tt_text_find(line.stack, '(');
        } else {
            bad++;
        }
    }
    return stacks > 0 ? bad <= good && bad <= 3 + good / 10 : good > phrases * 2 && bad == 0;
}

// AddressSanitizer's memrchr() checks the whole range, which makes a deep stack quadratic.
static char *last_separator(TtText stack) {
    for (char *end = stack.end; end > stack.start; end--)
        if (end[-1] == ';')
            return end - 1;
    return NULL;
}

static gboolean take_frames(TtInput *input, TtBuilder *builder, TtText stack, GArray *frames) {
    g_array_set_size(frames, 0);
    for (char *separator = stack.end; separator; stack.end = separator) {
        separator = last_separator(stack);
        TtText frame = tt_text_trim((TtText){separator ? separator + 1 : stack.start, stack.end});
        const char *name = tt_input_take_name(input, frame);
        if (!name || !tt_input_check_depth(input, frames->len + 1))
            return FALSE;
        TtId function = *name ? tt_builder_function(builder, name, TT_NO_ID, NULL)
                              : tt_unknown_function(builder, TT_NO_ID);
        g_array_append_val(frames, function);
    }
    return TRUE;
}

gboolean tt_folded_read(TtInput *input, TtBuilder *builder, const TtReadOptions *options) {
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(TtId));
    gboolean rounded = FALSE, two_weights = TRUE;
    for (TtText text; tt_input_line(input, &text);) {
        Line line;
        if (is_comment(text))
            continue;
        if (!parse_line(text, &line)) {
            tt_input_skip_line(input);
            continue;
        }
        two_weights = two_weights && ends_in_a_weight(line.stack);
        if (take_frames(input, builder, line.stack, frames)) {
            tt_add_sample(builder, frames, TT_NO_ID, line.weight);
            rounded |= line.rounded;
        }
    }
    if (two_weights)
        tt_builder_warn(builder, _("Every line ends in two numbers, as in differential folded "
                                   "stacks. The first was taken as part of a name. To compare two "
                                   "profiles, give their own files to “ticktree diff”."));
    if (rounded)
        tt_builder_warn(builder, _("Weights with a fraction were rounded to whole numbers. "
                                   "Multiply them first to keep their precision."));
    tt_builder_derive_from_nodes(builder);
    tt_mark_inlined_by_suffix(builder);
    return tt_input_proceed(input);
}

gboolean tt_folded_write(const TtSession *session, FILE *out, const TtWriteOptions *options,
                         GError **error) {
    g_autoptr(TtStacks) stacks = tt_stacks_new(session, TT_STACKS_MERGE_THREADS, options, error);
    if (!stacks)
        return FALSE;
    g_autoptr(TtUniqueNames) labels =
        tt_unique_names_new(session, TT_LABEL_NAMES, ";\t\r\n", options);
    for (TtStack stack; tt_stacks_next(stacks, &stack);) {
        for (guint i = 0; i < stack.depth; i++) {
            TtId function = stack.functions[i];
            fputs_unlocked(function == TT_NO_ID ? TT_STACKS_DEEPER : labels->of[function], out);
            putc_unlocked(i + 1 < stack.depth ? ';' : ' ', out);
        }
        fprintf(out, "%" G_GINT64_FORMAT "\n", stack.time);
    }
    tt_note_left_out(session, TT_PART_PATHS, options);
    if (!g_str_equal(session->info.unit, TT_UNIT_SAMPLES))
        tt_write_note(options, _("The format does not name its unit, which here is “%s”."),
                      session->info.unit);
    return TRUE;
}
