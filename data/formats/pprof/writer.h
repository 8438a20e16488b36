// Packs the rows of a pprof profile into a gzipped file.
//
// Protocol buffers that follow one another read as one, so each row is packed as a profile of its
// own and the whole never stands in memory.
#pragma once

#include "data/formats/pprof/pprof.pb-c.h"
#include "data/model/session.h"

#include <stdio.h>

#define ZLIB_CONST
#include <zlib.h>

typedef struct {
    ProtobufCBuffer buffer; // First, so that append() can find the rest.
    const TtSession *session;
    FILE *out;
    z_stream deflater;
    GByteArray *pending;
    GHashTable *strings; // From text to its index.
} TtPprofWriter;

TtPprofWriter *tt_pprof_writer_new(const TtSession *session, FILE *out);

// Ends the file.
void tt_pprof_writer_free(TtPprofWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtPprofWriter, tt_pprof_writer_free)

Tt__Pprof__Measure tt_pprof_measure(TtPprofWriter *writer, const char *name, const char *unit);

// Adds the session's start and length to it, and follows it with the warnings and the modules.
void tt_pprof_put_header(TtPprofWriter *writer, Tt__Pprof__Profile *header);

// Ids begin at 1.
void tt_pprof_put_function(TtPprofWriter *writer, guint64 id, const TtFunction *source,
                           const char *name);
void tt_pprof_put_location(TtPprofWriter *writer, guint64 id, guint64 function, TtId module,
                           guint32 line);
void tt_pprof_put_whole_location(TtPprofWriter *writer, Tt__Pprof__Location *location);

// Labels it with its thread, unless that is TT_NO_ID.
void tt_pprof_put_sample(TtPprofWriter *writer, const Tt__Pprof__Sample *sample, TtId thread);
