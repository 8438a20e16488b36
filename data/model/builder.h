// Builds a session: finds or adds rows by what identifies them, then freezes the result.
#pragma once

#include "data/model/session.h"

typedef struct TtBuilder TtBuilder;

TtBuilder *tt_builder_new(const char *unit);
void tt_builder_free(TtBuilder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtBuilder, tt_builder_free)

// The session so far, to set `info` and figures and to append rows that need no look-up. Its
// strings must come from tt_builder_intern(). Pointers to rows last until their table grows.
TtSession *tt_builder_session(TtBuilder *builder);

// The session's own copy of `text`; NULL for NULL.
const char *tt_builder_intern(TtBuilder *builder, const char *text);

// Adds a warning, unless the same one is there already.
void tt_builder_warn(TtBuilder *builder, const char *format, ...) G_GNUC_PRINTF(2, 3);

// The same crash with strings of the builder's session.
TtCrash tt_builder_copy_crash(TtBuilder *builder, TtCrash crash);

TtId tt_builder_module(TtBuilder *builder, const char *path);

// A function is its symbol, its module and, for a static one, its file; `local_file` is NULL for
// any other. A new one has zero figures and unknown raw times.
TtId tt_builder_function(TtBuilder *builder, const char *symbol, TtId module,
                         const char *local_file);

// The same for the symbol, the local file and the compile unit of `like`, and for whether it is
// inlined. It may be of another session. Its other fields do not matter.
TtId tt_builder_function_like(TtBuilder *builder, const TtFunction *like, TtId module);

// Adds `calls` and `time`, either of which may be TT_UNKNOWN, to the edge between two functions.
TtId tt_builder_add_edge(TtBuilder *builder, TtId caller, TtId callee, gint64 calls, gint64 time);

// As the two above, for global functions of no module, and for edges. On a large profile many at
// once are several times faster, because their waits for memory overlap.
void tt_builder_functions(TtBuilder *builder, const char *const *symbols, guint count, TtId *ids);
void tt_builder_add_edges(TtBuilder *builder, const TtEdge *edges, guint count);

// As tt_builder_add_edge() for a call site, and for a link between two nodes.
void tt_builder_add_site(TtBuilder *builder, const TtSite *site);
void tt_builder_add_link(TtBuilder *builder, TtId caller, TtId callee, gint64 calls);

// Adds `calls` and `func` to the context of `function` below `parent`.
TtId tt_builder_add_node(TtBuilder *builder, TtId parent, TtId function, TtId thread, gint64 calls,
                         gint64 func);

// Marks `waiting` of the node's func time, which includes it, as spent off a processor. A source
// that tells the two apart also sets `info.has_waiting`, even if nothing waited.
void tt_builder_add_waiting(TtBuilder *builder, TtId node, gint64 waiting);

// Adds exact calls of `callee` in `thread`. `caller` is TT_NO_ID for calls from code that is not
// counted. With 0 calls it says that `callee` was counted and never entered.
void tt_builder_add_count(TtBuilder *builder, TtId thread, TtId caller, TtId callee, gint64 calls);

// Sets the figures of the functions, and adds the edges. For sources that hold paths; call it once,
// after the last node, count and site.
//
// Times come from the nodes. Calls come from the nodes and links, unless tt_builder_add_count() was
// used: then they come from the counts alone, and nodes are added with TT_UNKNOWN calls. A function
// or an edge that only the nodes show has TT_UNKNOWN calls, and so have that edge's sites, which
// can therefore be added with 0 calls for each sample. One that only the counts show has time 0.
void tt_builder_derive_from_nodes(TtBuilder *builder);

// Says that the nodes come from a finished session, and so lack no frames.
void tt_builder_keep_paths(TtBuilder *builder);

// Frees the builder. Demangles functions that have no name, and sums the total and nodes' trees.
// Where counts were derived beside sampled paths, it puts back the frames of tail calls, finds the
// paths of slow calls, and makes the time of a site unknown if samples may have missed its line.
TtSession *tt_builder_finish(TtBuilder *builder);

static inline TtFunction *tt_builder_edit_function(TtBuilder *builder, TtId id) {
    return &g_array_index(tt_builder_session(builder)->functions, TtFunction, id);
}
