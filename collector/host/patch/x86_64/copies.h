// Copies a module's instructions into a plan's area, and leads their branches to the right place.
#pragma once

#include "collector/host/patch/x86_64/emitter.h"

// Appends a jump through TtArea.exit, which stands for "ret" where every call is timed.
void tt_emit_exit(TtEmitter *emitter);

// Appends the code for a tail jump to wherever `site` leads as it runs.
void tt_emit_counted_jump(TtEmitter *emitter, const TtCallSite *site);

// Appends copies of the range's instructions from `from` to `to`, and a jump to what follows them
// if that is reached. With `is_move` these are the copies that branches and threads are led to.
// Returns where the copies of displaced instructions end, and those of a trace begin.
guint32 tt_emit_copies(TtEmitter *emitter, const TtCodeRange *range, guint64 from, guint64 to,
                       gboolean is_move);

// The import that an instruction goes through, if it has a trampoline.
const TtImport *tt_emitter_wrapped_import(const TtEmitter *emitter,
                                          const TtInstruction *instruction);

// Where in the area a branch has to go instead of its target; 0 if the target is still right.
guint32 tt_emitter_destination(const TtEmitter *emitter, TtBranch branch);

// Fills in the branches, once all that they may lead to is written.
void tt_emitter_link(TtEmitter *emitter);
