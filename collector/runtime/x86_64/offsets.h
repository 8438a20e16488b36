// Where the assembly finds the fields that it uses. offsets.c checks each against its struct.
#pragma once

#define TT_GATE_AT 4032
#define TT_GATE_OPEN_BYTE 1
#define TT_LOCAL_SHARED 8

#define TT_THREAD_IS_FREE 0
#define TT_THREAD_TOP 8
#define TT_THREAD_LIMIT 16
#define TT_THREAD_SLOTS 24
#define TT_THREAD_MASK 32
#define TT_THREAD_ORIGIN 40
#define TT_THREAD_SETTLED 48
#define TT_THREAD_OWED 56
#define TT_THREAD_SHARED 64
#define TT_THREAD_COUNTERS 72

#define TT_RUNTIME_HEADER 0
#define TT_TABLE_MASK 0
#define TT_TABLE_ENTRIES 16
#define TT_COUNTER_KEY 0
#define TT_COUNTER_OWN 8
#define TT_COUNTER_BODY 16
#define TT_COUNTER_FACTOR 0x61C88647
#define TT_COUNTER_SHIFT_BITS 32

#define TT_SHARED_STATE 0
#define TT_SHARED_TICK 8

#define TT_FRAME_SP 0
#define TT_FRAME_ARC 8
#define TT_FRAME_STAMP 16
#define TT_FRAME_START 24
#define TT_FRAME_BYTES 32

#define TT_ARC_FIRST 0
#define TT_ARC_NEXT 8
#define TT_ARC_KEY_FUNCTION 16
#define TT_ARC_KEY_SITE 24
#define TT_ARC_CALLS 32
#define TT_ARC_NEXT_TIMED 40
#define TT_ARC_GAP 48
#define TT_ARC_SIZE_OR_STUB 56
#define TT_ARC_LINK_TO_CONTEXT 64
#define TT_ARC_FROM 72
#define TT_ARC_CYCLES 80
#define TT_ARC_USUAL_FROM 88
#define TT_ARC_USUAL_BELOW 96
#define TT_ARC_BLOCK 104
#define TT_ARC_SCALE 112

#define TT_SCALE_COST 0
#define TT_SCALE_BUCKETS 16

#define TT_NEAR_BYTES 16384
#define TT_HASH_FACTOR 0x61C88647
#define TT_HASH_SHIFT 24
#define TT_RESUME_BYTES 4
