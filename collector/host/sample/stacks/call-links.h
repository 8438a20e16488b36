// Works out what lies between a call instruction and the frame that was found below it.
//
// Counters see each function that is entered, under the name that it was called by. A stack shows
// neither: in `main → parse → memcpy`, where `parse` ends with a jump, it holds only `main` and
// `__memmove_avx_unaligned_erms`. The code of `main` and `parse` tells the rest. If several chains
// of jumps fit, only the function that was called is added.
#pragma once

#include "collector/host/sample/stacks/address-space.h"

typedef struct TtCallLinks TtCallLinks;

enum { TT_LONGEST_TAIL_CHAIN = 4 };

typedef struct {
    gboolean plausible;           // The call could have led to the callee.
    const TtCodeFunction *callee; // Under the name that it was reached by.
    guint count;
    TtStackFrame between[TT_LONGEST_TAIL_CHAIN]; // Those that left by a jump, outermost first.
} TtCallLink;

// Both must outlive it.
TtCallLinks *tt_call_links_new(TtSymbolizer *symbolizer, const TtRecordOptions *options);
void tt_call_links_free(TtCallLinks *links);

// `site` is the last byte of the call. The result belongs to `links`.
const TtCallLink *tt_call_links_find(TtCallLinks *links, TtAddressSpace *space,
                                     const TtCodePoint *site, const TtCodeFunction *callee);

// The function that `importer` calls `symbol`. `likely` is as for tt_address_space_definer().
const TtCodeFunction *tt_call_links_import(TtCallLinks *links, TtAddressSpace *space,
                                           TtCodeModule *importer, const char *symbol,
                                           TtCodeModule *likely);

// For one of the functions behind an indirect import, that import if a link has shown it.
// Otherwise `function`.
const TtCodeFunction *tt_call_links_usual_name(const TtCallLinks *links,
                                               const TtCodeFunction *function);
