// Measures and paints a scene, on screen and into image files.
#pragma once

#include "ui/views/palette.h"
#include "ui/views/scene.h"

enum { TT_SCENE_PADDING = 11, TT_SCENE_MARGIN = 20 };

typedef struct {
    guint selected, cursor, hovered; // Nodes, or TT_NO_ID.
    const TtPoint *shifts;           // For each node, how far it has yet to glide; or NULL.
    double fade;                     // From 0 to 1: how faint the edges are while nodes glide.
} TtSceneMarks;

// Sets the size of every box so that its text fits.
void tt_scene_measure(TtScene *scene);

// Paints what lies within the clip, in the scene's coordinates.
void tt_scene_paint(const TtScene *scene, cairo_t *cr, const TtPalette *palette,
                    const TtSceneMarks *marks);

// Paints the shapes alone, for a map.
void tt_scene_sketch(const TtScene *scene, cairo_t *cr, const TtPalette *palette, guint selected);

// The scene as a file's content. For a worker thread.
GBytes *tt_scene_to_svg(const TtScene *scene, GError **error);
GBytes *tt_scene_to_png(const TtScene *scene, GError **error);
