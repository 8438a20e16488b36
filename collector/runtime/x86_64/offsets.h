// Where entry.S finds the fields that it uses. patched.c checks each against its struct.
#pragma once

#define TT_THREAD_SHARED 0
#define TT_THREAD_TOP 8
#define TT_THREAD_LIMIT 16
#define TT_THREAD_SLOTS 24
#define TT_THREAD_MASK 32
#define TT_THREAD_CONTEXT 40
#define TT_THREAD_READS_FIRST 48

#define TT_SHARED_STATE 0
#define TT_SHARED_TICK 8

#define TT_FRAME_SP 0
#define TT_FRAME_ARC 8
#define TT_FRAME_STAMP 16
#define TT_FRAME_BYTES 32

#define TT_ARC_KEY_FUNCTION 0
#define TT_ARC_KEY_SITE 8
#define TT_ARC_FROM 16
#define TT_ARC_TO 24
#define TT_ARC_CALLS 32
#define TT_ARC_NEXT_TIMED 40
#define TT_ARC_GAP 48
#define TT_ARC_SIZE_OR_STUB 56

#define TT_NEAR_BYTES 16384
#define TT_HASH_FACTOR 0x61C88647
#define TT_HASH_SHIFT 24
