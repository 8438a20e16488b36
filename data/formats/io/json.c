#include "data/formats/io/json.h"

#include "data/model/session.h"

#include <json-glib/json-glib.h>
#include <math.h>

enum { LINED_LEVELS = 2 };

static void new_line(TtJson *json) {
    putc_unlocked('\n', json->out);
    for (guint level = 0; level < json->depth; level++)
        putc_unlocked(' ', json->out);
}

static void begin_member(TtJson *json, const char *key) {
    if (json->has_member)
        putc_unlocked(',', json->out);
    if (json->depth > 0 && json->depth <= LINED_LEVELS)
        new_line(json);
    else if (json->has_member)
        putc_unlocked(' ', json->out);
    if (key) {
        putc_unlocked('"', json->out);
        fputs_unlocked(key, json->out);
        fputs_unlocked("\": ", json->out);
    }
    json->has_member = TRUE;
}

static void write_word(TtJson *json, const char *key, const char *word) {
    begin_member(json, key);
    fputs_unlocked(word, json->out);
}

void tt_json_open(TtJson *json, const char *key, char bracket) {
    begin_member(json, key);
    putc_unlocked(bracket, json->out);
    json->depth++;
    json->has_member = FALSE;
}

void tt_json_close(TtJson *json, char bracket) {
    if (json->depth-- <= LINED_LEVELS && json->has_member)
        new_line(json);
    putc_unlocked(bracket, json->out);
    json->has_member = TRUE;
    if (json->depth == 0)
        putc_unlocked('\n', json->out);
}

static gboolean needs_no_escape(const char *text) {
    for (; *text; text++)
        if (!g_ascii_isprint(*text) || *text == '"' || *text == '\\')
            return FALSE;
    return TRUE;
}

void tt_json_string(TtJson *json, const char *key, const char *text) {
    if (!text) {
        write_word(json, key, "null");
    } else if (needs_no_escape(text)) {
        write_word(json, key, "\"");
        fputs_unlocked(text, json->out);
        putc_unlocked('"', json->out);
    } else {
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        g_autoptr(JsonNode) node = json_node_init_string(json_node_alloc(), valid);
        g_autofree char *encoded = json_to_string(node, FALSE);
        g_autoptr(GString) quoted = g_string_new(encoded);
        // json-glib 1.6 escapes every control character but this one.
        g_string_replace(quoted, "\x1f", "\\u001f", 0);
        write_word(json, key, quoted->str);
    }
}

void tt_json_int(TtJson *json, const char *key, gint64 value) {
    if (value == TT_UNKNOWN) {
        write_word(json, key, "null");
        return;
    }
    begin_member(json, key);
    fprintf(json->out, "%" G_GINT64_FORMAT, value);
}

void tt_json_double(TtJson *json, const char *key, double value) {
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    write_word(json, key,
               isfinite(value) ? g_ascii_formatd(number, sizeof number, "%.15g", value) : "null");
}

void tt_json_bool(TtJson *json, const char *key, gboolean value) {
    write_word(json, key, value ? "true" : "false");
}
