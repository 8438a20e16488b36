// Tells inlined calls from real ones. Compilers give both the same hooks.
#pragma once

#include "collector/runtime/timing/context-tree.h"

// Whether a hook's call was inlined into the function whose machine frame `frame` is in.
bool tt_inlining_is_inlined(const TtRuntimeThread *thread, const TtFrame *frame,
                            const TtCall *call);

// Closes inlined frames on top that cannot be the caller of `call`. Their stack pointers cannot
// tell, being their host's. `after_jump` says that deeper frames were just found abandoned.
void tt_inlining_drop_stale(TtRuntimeThread *thread, const TtCall *call, bool after_jump);
