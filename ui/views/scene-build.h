// Turns a pruned call graph into a scene, plain or differential. For a worker thread.
#pragma once

#include "data/analysis/compare.h"
#include "ui/views/scene.h"

typedef struct {
    const TtCosts *costs;
    const TtComparison *comparison; // NULL for a plain graph. The scene is of its later session.
    const char *search;
    gboolean by_func_time; // What the colours show; otherwise tree time.
} TtSceneSource;

// Adds the nodes and edges of `scene->pruned`.
void tt_scene_build(TtScene *scene, const TtSceneSource *source);
