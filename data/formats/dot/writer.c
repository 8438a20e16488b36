#include "data/formats/dot/writer.h"

#include "data/formats/common/picture.h"

// dot refuses a string of 16 kB, and a character may take five bytes.
enum { MAX_LINE = 1000, MAX_TEXT = 2000 };

// Within quotes dot still reads backslashes, and HTML's entities.
static void put_text(FILE *out, const char *attribute, const char *text) {
    if (!text)
        return;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    fprintf(out, "%s=\"", attribute);
    glong written = 0;
    for (char **line = lines; *line && written < MAX_TEXT; line++) {
        g_autofree char *valid = tt_picture_text(*line, MAX_LINE);
        written += g_utf8_strlen(valid, -1) + 1;
        g_autoptr(GString) safe = g_string_new(valid);
        g_string_replace(safe, "\\", "\\\\", 0);
        g_string_replace(safe, "\"", "\\\"", 0);
        g_string_replace(safe, "&", "&amp;", 0);
        fprintf(out, "%s%s", line == lines ? "" : "\\n", safe->str);
    }
    fputs("\", ", out);
}

void tt_dot_begin(FILE *out, const char *name, const char *title, gboolean sideways) {
    fprintf(out, "digraph %s {\n  graph [", name);
    put_text(out, "label", title);
    fprintf(out,
            "labelloc=t, fontname=\"sans-serif\", rankdir=%s];\n"
            "  node [shape=box, fontname=\"sans-serif\", fontsize=11];\n"
            "  edge [fontname=\"sans-serif\", fontsize=10];\n",
            sideways ? "LR" : "TB");
}

void tt_dot_node(FILE *out, guint id, const TtDotNode *node) {
    fprintf(out, "  n%u [", id);
    put_text(out, "label", node->label);
    put_text(out, "tooltip", node->tooltip);
    if (!node->unfilled)
        fprintf(out, "fillcolor=\"#%06x\", ", node->fill);
    fprintf(out, "style=\"%srounded%s\"];\n", node->unfilled ? "" : "filled,",
            node->dashed ? ",dashed" : "");
}

void tt_dot_edge(FILE *out, const TtDotEdge *edge) {
    static const char *const strokes[] = {"solid", "dashed", "dotted"};
    g_return_if_fail(edge->stroke < G_N_ELEMENTS(strokes));
    char width[G_ASCII_DTOSTR_BUF_SIZE];
    fprintf(out, "  n%u -> n%u [", edge->from, edge->to);
    put_text(out, "label", edge->label);
    fprintf(out, "penwidth=%s, color=\"#%06x\", style=%s];\n",
            g_ascii_formatd(width, sizeof width, "%.1f", 1 + 4 * edge->weight), edge->colour,
            strokes[edge->stroke]);
}

void tt_dot_end(FILE *out) {
    fputs("}\n", out);
}
