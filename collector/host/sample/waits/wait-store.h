// Holds the waits of a recording under the sampler's own frames, and adds them to a session.
#pragma once

#include "collector/host/sample/stacks/call-links.h"
#include "data/model/wait-writer.h"

typedef struct TtWaitStore TtWaitStore;

TtWaitStore *tt_wait_store_new(void);
void tt_wait_store_free(TtWaitStore *store);

// The id of the path of `count` frames, innermost first. It lasts as long as the store.
TtId tt_wait_store_path(TtWaitStore *store, const TtStackFrame *frames, guint count);

// The store's own copy; NULL for NULL, and once there are too many.
const char *tt_wait_store_target(TtWaitStore *store, const char *name);

TtId tt_wait_store_site(TtWaitStore *store, TtWaitSite site);
void tt_wait_store_span(TtWaitStore *store, const TtWaitSpan *span);
void tt_wait_store_forget_spans(TtWaitStore *store);

// Adds the waits and the `more` spans to a builder that has its functions and threads. `threads` is
// a draft with the threads that the sites' ids stand for, and may be the builder's own.
void tt_wait_store_build(TtWaitStore *store, const GArray *more, const TtCallLinks *links,
                         const TtSession *threads, TtBuilder *builder);
