/* Windows libraries. */
#pragma once

#include "wheel/library.h"

bool pe_recognize(FILE *file);
/* Fills in a new Library. */
bool pe_read(FILE *file, Library *library, GError **error);
