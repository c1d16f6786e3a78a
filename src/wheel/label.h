/* What a local version claims. Reads ours, and the spellings that other builders use. */
#pragma once

#include "base/error.h"

typedef enum {
    CXX_ABI_UNKNOWN,
    CXX_ABI_OLD,
    CXX_ABI_CXX11,
} CxxAbi;

/* What the label does not say is NULL, or empty. */
typedef struct {
    char *cuda;     /* "13.0" from cu130, "12" from cu12 */
    char *torch;    /* "2.11" or "2.11.1" */
    GStrv arch;     /* "8.0", "9.0a", "12.0+PTX" */
    char *revision; /* g0123456789 or s0123456789 */
    CxxAbi cxx_abi;
} Label;

/* Never fails. `text` may be NULL. */
Label *label_parse(const char *text);
void label_free(Label *label);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Label, label_free)
