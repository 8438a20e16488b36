// Writes a flame graph as an SVG picture. It holds no script, so it is safe to embed anywhere.
#include "data/analysis/calltree/flame-layout.h"
#include "data/demangle/short-names.h"
#include "data/formats/common/codecs.h"
#include "data/formats/common/export-notes.h"
#include "data/formats/common/picture.h"
#include "data/formats/io/plain-locale.h"
#include "data/model/events.h"
#include "data/presentation/units.h"

#include <glib/gi18n.h>

enum { WIDTH = 1200, MARGIN = 10, HEADING = 54, ROW = 17, MAX_ROWS = 500, MAX_NAME = 1000 };

#define CHARACTER_WIDTH 7.3 // Of a monospaced font at 12 pixels.
#define MIN_BOX_WIDTH 0.1   // Pixels.

static void put_text(FILE *out, const char *text, glong max_characters) {
    g_autofree char *safe = tt_picture_text(text, max_characters);
    g_autofree char *escaped = g_markup_escape_text(safe, -1);
    fputs(escaped, out);
}

static void put_box(FILE *out, const TtSession *session, const TtFlame *flame,
                    const TtFlameBox *box, guint rows) {
    const char *name = tt_session_function(session, box->function)->name;
    const TtCallNode *node = tt_call_tree_node(flame->tree, box->node);
    double x = MARGIN + box->start * (WIDTH - 2 * MARGIN),
           width = box->width * (WIDTH - 2 * MARGIN);
    guint y = HEADING + (rows - 1 - box->row) * ROW;
    g_autofree char *time = tt_picture_time(session, node->tree, flame->total);
    fputs("<g><title>", out);
    put_text(out, name, MAX_NAME);
    fputs(": ", out);
    put_text(out, time, MAX_NAME);
    if (tt_event_shows_waiting(session) && node->waiting > 0) {
        g_autofree char *waiting = tt_units_waiting(session, node->waiting);
        fputs(", waiting ", out);
        put_text(out, waiting, MAX_NAME);
    }
    // The colour only tells neighbours apart, and a function keeps it from run to run.
    guint hash = g_str_hash(name) * 2654435761U;
    fprintf(out,
            "</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" rx=\"2\" "
            "fill=\"#%02x%02x%02x\"/>",
            x, y, width, ROW - 1, 235 + (hash >> 8) % 21, 130 + (hash >> 16) % 90,
            70 + (hash >> 24) % 40);
    glong room = (glong)((width - 6) / CHARACTER_WIDTH);
    if (room >= 3) {
        g_autofree char *label = tt_short_name(name);
        fprintf(out, "<text x=\"%.2f\" y=\"%u\">", x + 3, y + ROW - 5);
        put_text(out, label, room);
        fputs("</text>", out);
    }
    fputs("</g>\n", out);
}

static void put_picture(FILE *out, const TtSession *session, const char *title,
                        const TtFlame *flame) {
    TT_PLAIN_LOCALE(TRUE);
    guint rows = MIN(flame->rows, MAX_ROWS), height = HEADING + rows * ROW + MARGIN;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
            "viewBox=\"0 0 %d %u\" font-family=\"monospace\" font-size=\"12\">\n"
            "<rect width=\"%d\" height=\"%u\" fill=\"#ffffff\"/>\n"
            "<text x=\"%d\" y=\"22\" font-size=\"16\" font-weight=\"bold\">",
            WIDTH, height, WIDTH, height, WIDTH, height, MARGIN);
    put_text(out, title, 110);
    fprintf(out, "</text>\n<text x=\"%d\" y=\"42\">Total: ", MARGIN);
    g_autofree char *total = session->info.has_waiting ? tt_units_total(session)
                                                       : tt_picture_time(session, flame->total, 0);
    put_text(out, total, MAX_NAME);
    fprintf(out, "%s%s</text>\n",
            flame->tree->estimated ? ". Call paths are estimated from call counts" : "",
            flame->rows > rows ? ". The deepest calls are left out." : ".");
    for (guint i = 0, end = tt_flame_row_start(flame, rows); i < end; i++)
        put_box(out, session, flame, &g_array_index(flame->boxes, TtFlameBox, i), rows);
    fputs("</svg>\n", out);
}

gboolean tt_svg_write(const TtSession *session, FILE *out, const TtWriteOptions *options,
                      GError **error) {
    g_autoptr(TtCallTree) tree =
        tt_call_tree_new(session, TT_CALL_TREE_TOP_DOWN, options->cancellable, error);
    g_autoptr(TtFlame) flame =
        tree ? tt_flame_new(tree, TT_NO_ID, MIN_BOX_WIDTH / WIDTH, options->cancellable, error)
             : NULL;
    if (!flame)
        return FALSE;
    g_autofree char *title = tt_write_title(session, options);
    put_picture(out, session, title, flame);
    if (tree->estimated)
        tt_note_estimated_paths(options);
    tt_note_unfit_times(session, options);
    if (flame->rows > MAX_ROWS)
        tt_write_note(options, _("Calls below a depth of %d are left out."), MAX_ROWS);
    if (flame->boxes->len < tree->nodes->len)
        tt_write_note(options, _("Calls narrower than a tenth of a pixel are left out."));
    tt_note_left_out(session, TT_PART_PATHS, options);
    return TRUE;
}
