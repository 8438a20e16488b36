// What the host and the runtime agree on in order to attach to a running process and detach again.
//
// To change code, the host stops all threads, and gives each a slot and a remote call, the leader's
// last. The leader then changes all the code while the others stand still. If the host dies, all
// threads are let loose at once; `turn` then makes the others either wait for the leader or call
// it off.
#pragma once

#include <dlfcn.h>
#include <stdint.h>

#define TT_ATTACHMENT_SYMBOL "ticktree_attachment"
#define TT_ATTACHMENT_MAGIC 0x0368636174746174U // The last byte counts changes to this file.

// The C library's functions that the runtime takes the place of, as it would if it were preloaded.
#ifdef DLFO_EH_SEGMENT_TYPE
#define TT_NEWER_STAND_INS(X) X(_dl_find_object)
#else
#define TT_NEWER_STAND_INS(X)
#endif
#define TT_STAND_INS(X)                                                                            \
    X(__cyg_profile_func_exit)                                                                     \
    X(__cyg_profile_func_enter)                                                                    \
    X(longjmp) X(_longjmp) X(siglongjmp) X(__longjmp_chk) X(backtrace) TT_NEWER_STAND_INS(X)

enum {
    TT_MAX_STAND_INS = 8,
    TT_THREAD_SLOT_SIZE =
        112 << 10, // A TtThreadSlot, and above it the stack of the thread's remote call.
    TT_THREAD_SLOT_PCS = 64,
    TT_THREAD_SLOT_FRAMES = 1024,
};

// A call that began before the attach.
typedef struct {
    uint64_t function; // Its entry, or the GOT slot of a library call.
    uint64_t return_address;
    uint64_t hook; // Where its call of the compiler's entry hook returns to; 0 if it is patched.
    uint64_t sp, size;     // As in TtCall.
    uint64_t keeps_return; // Its return address must stay as it is.
} TtOpenFrame;

typedef struct {
    uint64_t thread_pointer; // 0 if it has none of the C library's making.
    uint64_t gs_base;        // What the freestanding runtime wants it to have, or 0.
    int32_t tid;
    uint32_t is_known; // The host has seen its whole stack.
    uint32_t pc_count, frame_count;
    uint64_t pcs[TT_THREAD_SLOT_PCS]; // Where it, and each signal handler on its stack, will resume
                                      // from.
    TtOpenFrame frames[TT_THREAD_SLOT_FRAMES]; // Outermost first.
} TtThreadSlot;

typedef enum {
    TT_ACTION_PATCH,
    TT_ACTION_PATCH_WITHOUT_GS, // Some thread has a GS base of its own.
    TT_ACTION_UNPATCH,
    TT_ACTION_LEAVE, // Unpatch, and leave the recording. No thread is inside the runtime.
} TtAttachAction;

typedef enum {
    TT_OUTCOME_DONE,
    TT_OUTCOME_AGAIN, // This is a bad moment.
    TT_OUTCOME_FAILED,
    TT_OUTCOME_TAKEN, // The process is being recorded, or was launched with the runtime.
    TT_OUTCOME_STALE, // A host died while it was attached, so detach first.
} TtOutcome;

typedef enum { TT_TURN_OPEN, TT_TURN_CHANGING, TT_TURN_DONE, TT_TURN_CALLED_OFF } TtTurn;

// The runtime's record, at TT_ATTACHMENT_SYMBOL. The host writes only `turn`.
typedef struct {
    uint64_t magic, layout_magic;
    // The remote calls, which return a TtOutcome. Only the first uses the C library.
    uint64_t join;    // (segment) Maps the trampolines, while the other threads run.
    uint64_t reserve; // (count) Makes that many slots. It runs on the spare slot.
    uint64_t lead;    // (TtAttachAction, the slots in use) For the thread in the first slot.
    uint64_t follow;  // (its slot) Only to open its frames, while the host lives.
    uint64_t stand_ins[TT_MAX_STAND_INS];
    uint64_t stubs, stubs_end, stub_size, return_addresses; // As in runtime/patch/stubs.h.
    uint64_t spare_slot, slots, slot_count;
    uint64_t spare_block; // Of counters, for the GS base of threads that have none; or 0.
    int64_t segment;      // The one that it joined and has yet to leave, or -1.
    uint32_t turn;        // TtTurn, and a futex.
} TtAttachment;
