/* Follows a file's #include lines without the preprocessor, and so whatever their conditions. */
#pragma once

#include "shim/call.h"

/* The stable names of the call's source, and of the headers that it and the project's own headers
 * seem to include from their folders and those of -I. It must only ever choose what to try first.
 */
GPtrArray *include_guess(const ShimConfig *config, const Call *call);
