// Prints a function's source and its machine code, with the time of each line and instruction.
#pragma once

#include "data/symbols/module-files.h"

#include <stdio.h>

typedef struct {
    FILE *out;
    const TtSession *session;
    TtId function;
    const TtModuleSearch *search;
    char **source_folders; // Where else to look for sources; may be NULL.
    guint context;         // Lines or instructions to print around those with figures.
} TtAnnotation;

void tt_annotation_print_source(const TtAnnotation *annotation);
void tt_annotation_print_code(const TtAnnotation *annotation);
