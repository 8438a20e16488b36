// Writes the statements of a graph in Graphviz's DOT language. Whatever is given as text stays
// text.
#pragma once

#include <glib.h>
#include <stdio.h>

// Texts may have several lines, or be NULL. Colours are 0xRRGGBB.
typedef struct {
    const char *label, *tooltip;
    guint32 fill;
    gboolean unfilled, dashed;
} TtDotNode;

typedef enum { TT_DOT_SOLID, TT_DOT_DASHED, TT_DOT_DOTTED } TtDotStroke;

typedef struct {
    guint from, to;
    const char *label;
    double weight; // From 0 for the thinnest arrow to 1 for the thickest.
    guint32 colour;
    TtDotStroke stroke;
} TtDotEdge;

void tt_dot_begin(FILE *out, const char *name, const char *title, gboolean sideways);
void tt_dot_node(FILE *out, guint id, const TtDotNode *node);
void tt_dot_edge(FILE *out, const TtDotEdge *edge);
void tt_dot_end(FILE *out);
