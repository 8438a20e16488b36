// Writes a flame graph as an SVG picture. In a browser the script flame.js zooms and searches it.
//
// The script is the same in every file. Names are only ever the escaped text of elements.
#include "data/analysis/calltree/flame-layout.h"
#include "data/formats/common/codecs.h"
#include "data/formats/common/export-notes.h"
#include "data/formats/common/picture.h"
#include "data/formats/io/plain-locale.h"
#include "data/model/events.h"
#include "data/presentation/code-groups.h"
#include "data/presentation/labels.h"
#include "data/presentation/units.h"

#include <glib/gi18n.h>

// Made by the build, from svg.gresource.xml.
GResource *tt_svg_get_resource(void);

enum { WIDTH = 1200, MARGIN = 10, HEADING = 76, ROW = 17, MAX_ROWS = 500, MAX_NAME = 1000 };

#define CHARACTER_WIDTH 7.3 // Of a monospaced font at 12 pixels.
#define MIN_BOX_WIDTH 0.1   // Pixels.

typedef struct {
    FILE *out;
    const TtSession *session;
    const TtFlame *flame;
    TtCodeGroups *groups;
    guint32 *lists; // By function: the number of its list of labels, from 1.
    guint rows, boxes;
} Picture;

static void put_text(FILE *out, const char *text, glong max_characters) {
    g_autofree char *safe = tt_picture_text(text, max_characters);
    g_autofree char *escaped = g_markup_escape_text(safe, -1);
    fputs(escaped, out);
}

static char *label_for(const Picture *picture, TtId function, double characters) {
    return tt_label_unless_cryptic(
        tt_labels_fit(tt_labels_of(picture->session), function,
                      &(TtLabelSpace){TT_LABEL_BRIEF, .room = characters}));
}

// Each function's labels for ever less room, from which the script chooses after a zoom.
static void put_labels(const Picture *picture) {
    fputs("<defs id=\"labels\">\n", picture->out);
    for (guint i = 0, count = 0; i < picture->boxes; i++) {
        TtId function = g_array_index(picture->flame->boxes, TtFlameBox, i).function;
        if (picture->lists[function])
            continue;
        picture->lists[function] = ++count;
        fputs("<g>", picture->out);
        for (glong room = (glong)(WIDTH / CHARACTER_WIDTH); room > 0;) {
            g_autofree char *label = label_for(picture, function, (double)room);
            if (!label)
                break;
            fputs("<text>", picture->out);
            put_text(picture->out, label, room);
            fputs("</text>", picture->out);
            room = g_utf8_strlen(label, -1) * 3 / 4;
        }
        fputs("</g>\n", picture->out);
    }
    fputs("</defs>\n", picture->out);
}

static void put_box(const Picture *picture, const TtFlameBox *box) {
    FILE *out = picture->out;
    const TtSession *session = picture->session;
    g_autofree char *name =
        tt_picture_text(tt_session_function(session, box->function)->name, MAX_NAME);
    const TtCallNode *node = tt_call_tree_node(picture->flame->tree, box->node);
    double x = MARGIN + box->start * (WIDTH - 2 * MARGIN),
           width = box->width * (WIDTH - 2 * MARGIN);
    guint y = HEADING + (picture->rows - 1 - box->row) * ROW;
    g_autofree char *time = tt_picture_time(session, node->tree, picture->flame->total);
    fprintf(out, "<g data-box=\"%.8f %.8f %u %u %ld\"><title>", box->start, box->width, box->row,
            picture->lists[box->function] - 1, g_utf8_strlen(name, -1));
    put_text(out, name, MAX_NAME);
    fputs(": ", out);
    put_text(out, time, MAX_NAME);
    if (tt_event_shows_waiting(session) && node->waiting > 0) {
        g_autofree char *waiting = tt_units_waiting(session, node->waiting);
        fputs(", waiting ", out);
        put_text(out, waiting, MAX_NAME);
    }
    fprintf(out,
            "</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" rx=\"2\" "
            "fill=\"#%06x\"/><text x=\"%.2f\" y=\"%u\">",
            x, y, width, ROW - 1, tt_code_group_colour(picture->groups->of[box->function], FALSE),
            x + 3, y + ROW - 5);
    double room = (width - 6) / CHARACTER_WIDTH;
    g_autofree char *label = room >= 1 ? label_for(picture, box->function, room) : NULL;
    put_text(out, label ? label : "", MAX_NAME);
    fputs("</text></g>\n", out);
}

static void put_legend(const Picture *picture) {
    double x = MARGIN;
    for (guint group = 0; group < TT_GROUP_COUNT; group++) {
        const char *name = picture->groups->names[group];
        if (!name)
            continue;
        fprintf(picture->out,
                "<rect x=\"%.0f\" y=\"52\" width=\"12\" height=\"12\" rx=\"2\" "
                "fill=\"#%06x\"/><text x=\"%.0f\" y=\"62\">",
                x, tt_code_group_colour(group, FALSE), x + 16);
        put_text(picture->out, name, MAX_NAME);
        fputs("</text>\n", picture->out);
        x += (double)g_utf8_strlen(name, -1) * CHARACTER_WIDTH + 32;
    }
}

static void put_heading(const Picture *picture, const char *title) {
    FILE *out = picture->out;
    const TtSession *session = picture->session;
    const TtFlame *flame = picture->flame;
    fprintf(out, "<text x=\"%d\" y=\"22\" font-size=\"16\" font-weight=\"bold\">", MARGIN);
    put_text(out, title, 96);
    fprintf(out, "</text>\n<text x=\"%d\" y=\"42\">Total: ", MARGIN);
    g_autofree char *total = session->info.has_waiting ? tt_units_total(session)
                                                       : tt_picture_time(session, flame->total, 0);
    put_text(out, total, MAX_NAME);
    fprintf(out, "%s%s</text>\n<text id=\"status\" x=\"%d\" y=\"42\" text-anchor=\"end\"/>\n",
            flame->tree->estimated ? ". Call paths are estimated from call counts" : "",
            flame->rows > picture->rows ? ". The deepest calls are left out." : ".",
            WIDTH - MARGIN);
}

static void put_picture(FILE *out, const TtSession *session, const char *title,
                        const TtFlame *flame) {
    g_autoptr(TtCodeGroups) groups = tt_code_groups_new(session);
    g_autofree guint32 *lists = g_new0(guint32, (gsize)session->functions->len + 1);
    TT_PLAIN_LOCALE(TRUE);
    guint rows = MIN(flame->rows, MAX_ROWS), height = HEADING + rows * ROW + MARGIN;
    Picture picture = {out, session, flame, groups, lists, rows, tt_flame_row_start(flame, rows)};
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
            "viewBox=\"0 0 %d %u\" font-family=\"monospace\" font-size=\"12\" "
            "data-margin=\"%d\" data-span=\"%d\" data-letter=\"%.1f\">\n"
            "<style>#boxes rect { stroke: #ffffff; stroke-width: 0.5 }</style>\n"
            "<rect width=\"%d\" height=\"%u\" fill=\"#ffffff\"/>\n",
            WIDTH, height, WIDTH, height, MARGIN, WIDTH - 2 * MARGIN, CHARACTER_WIDTH, WIDTH,
            height);
    put_heading(&picture, title);
    put_legend(&picture);
    put_labels(&picture);
    fputs("<g id=\"boxes\">\n", out);
    for (guint i = 0; i < picture.boxes; i++)
        put_box(&picture, &g_array_index(flame->boxes, TtFlameBox, i));
    g_autoptr(GBytes) script =
        g_resource_lookup_data(tt_svg_get_resource(), "/org/ticktree/svg/flame.js", 0, NULL);
    fprintf(out, "</g>\n<script><![CDATA[\n%s]]></script>\n</svg>\n",
            (const char *)g_bytes_get_data(script, NULL));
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
