// The program within a process's command.
//
// A command is its words joined by spaces. A program whose path holds a space is quoted as for a
// shell, so that it can be told from its arguments.
#pragma once

#include <glib.h>

// The first word, with its quotes if it has any; so it is a command too. NULL gives NULL.
char *tt_process_first_word(const char *command);

// The same without the quotes.
char *tt_process_program(const char *command);
