/* What the commands share. main.c has the table of them. */
#pragma once

#include "base/error.h"

/* A command gets its own name as argv[0]. It sets an error to have that printed, and then the
 * error's status is the exit code; otherwise what it returns is. */
typedef Status CommandMain(char **argv, GError **error);

CommandMain command_plan, command_build, command_audit, command_verify, command_index,
    command_publish, command_doctor, command_init, command_cache;

typedef struct {
    const char *operands; /* for the usage line, such as "MATRIX" */
    const char *summary;
    const GOptionEntry *options;
    guint least, most; /* how many operands */
} Usage;

/* Parses the options and returns the operands. */
GStrv command_parse(char **argv, const Usage *usage, GError **error);
/* The absolute cache folder: the flag, else $WHEELMATRIX_CACHE, else the user's cache. */
char *command_cache_folder(const char *flag);
