#include "ui/views/callgraph/graph-dot.h"

#include "data/formats/dot/writer.h"
#include "ui/canvas/palette.h"

static guint32 rgb_of(GdkRGBA colour) {
    return (guint)(colour.red * 255) << 16 | (guint)(colour.green * 255) << 8 |
           (guint)(colour.blue * 255);
}

void tt_graph_model_write_dot(const TtGraphModel *model, FILE *out) {
    TtPalette palette = tt_palette_for_paper();
    tt_dot_begin(out, "changes", NULL, model->sideways);
    for (guint i = 0; i < model->nodes->len; i++) {
        const TtGraphNode *node = tt_graph_model_node(model, i);
        g_autofree char *label = g_strjoin("\n", node->title, node->figures, NULL);
        tt_dot_node(out, i,
                    &(TtDotNode){label, node->details,
                                 rgb_of(tt_palette_change(&palette, node->heat)),
                                 .dashed = node->dashed});
    }
    for (guint i = 0; i < model->edges->len; i++) {
        const TtGraphEdge *edge = tt_graph_model_edge(model, i);
        GdkRGBA colour = edge->change == 0 ? palette.line
                                           : tt_palette_change(&palette, edge->change < 0 ? -1 : 1);
        tt_dot_edge(out, &(TtDotEdge){edge->from, edge->to, edge->label, edge->weight,
                                      rgb_of(colour), edge->dashed ? TT_DOT_DASHED : TT_DOT_SOLID});
    }
    tt_dot_end(out);
}
