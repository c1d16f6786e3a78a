/* Calls that go whole to the real compiler, under one lease and uncached. */
#pragma once

#include "shim/talk.h"

/* Each returns the exit code. */
int whole_compile(const Talk *talk, const char *obstacle);
/* Adds to `inputs` the objects and archives that are not the build's own. */
int whole_link(const Talk *talk, GString *inputs, GError **error);
/* Becomes the real compiler, with no lease. Returns only on failure. */
void whole_replace(const Setup *setup, const Call *call, GError **error);
