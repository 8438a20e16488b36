#include "ui/views/callgraph/graph-dot.h"

#include "data/formats/common/picture.h"
#include "ui/canvas/palette.h"

enum { MAX_LINE = 200 };

// Within quotes dot still reads backslashes, and HTML's entities.
static void put_lines(FILE *out, const char *attribute, const char *text) {
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    fprintf(out, "%s=\"", attribute);
    for (char **line = lines; *line; line++) {
        g_autofree char *valid = tt_picture_text(*line, MAX_LINE);
        g_autoptr(GString) safe = g_string_new(valid);
        g_string_replace(safe, "\\", "\\\\", 0);
        g_string_replace(safe, "\"", "\\\"", 0);
        g_string_replace(safe, "&", "&amp;", 0);
        fprintf(out, "%s%s", line == lines ? "" : "\\n", safe->str);
    }
    fputs("\" ", out);
}

static void put_colour(FILE *out, const char *attribute, GdkRGBA colour) {
    fprintf(out, "%s=\"#%02x%02x%02x\" ", attribute, (guint)(colour.red * 255),
            (guint)(colour.green * 255), (guint)(colour.blue * 255));
}

void tt_graph_model_write_dot(const TtGraphModel *model, FILE *out) {
    TtPalette palette = tt_palette_for_paper();
    fprintf(out,
            "digraph changes {\n  rankdir=%s;\n"
            "  node [shape=box, style=\"filled,rounded\", fontname=\"sans-serif\", fontsize=11];\n"
            "  edge [fontname=\"sans-serif\", fontsize=10];\n",
            model->sideways ? "LR" : "TB");
    for (guint i = 0; i < model->nodes->len; i++) {
        const TtGraphNode *node = tt_graph_model_node(model, i);
        g_autofree char *label = g_strjoin("\n", node->title, node->figures, NULL);
        fprintf(out, "  n%u [", i);
        put_lines(out, "label", label);
        put_lines(out, "tooltip", node->details);
        put_colour(out, "fillcolor", tt_palette_change(&palette, node->heat));
        fputs(node->dashed ? "style=\"filled,rounded,dashed\"];\n" : "];\n", out);
    }
    for (guint i = 0; i < model->edges->len; i++) {
        const TtGraphEdge *edge = tt_graph_model_edge(model, i);
        fprintf(out, "  n%u -> n%u [penwidth=%d ", edge->from, edge->to,
                1 + (int)(4 * edge->weight));
        put_lines(out, "label", edge->label);
        put_colour(out, "color",
                   edge->change == 0 ? palette.line
                                     : tt_palette_change(&palette, edge->change < 0 ? -1 : 1));
        fputs(edge->dashed ? "style=dashed];\n" : "];\n", out);
    }
    fputs("}\n", out);
}
