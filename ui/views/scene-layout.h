// Places a scene's boxes and arrows with Graphviz. Both functions are for a worker thread.
#pragma once

#include "ui/views/scene.h"

// Runs `dot`, and kills it when cancelled. It is given sizes only, never names.
gboolean tt_scene_lay_out(TtScene *scene, GCancellable *cancellable, GError **error);

// Takes the places of an earlier scene, if that has one for everything; so a live graph stays
// still while only its figures change.
gboolean tt_scene_keep_places(TtScene *scene, const TtScene *earlier);
