/* The private folder and the fixed environment in which a call's steps run. */
#pragma once

#include "base/files.h"
#include "shim/call.h"

/* A new folder that holds the roots' links. */
Scratch *room_make(const Setup *setup, GError **error);
/* The build's variables that a compiler heeds, with stable paths. They are part of every key. */
GPtrArray *room_variables(const Setup *setup);
/* Those, with what every step gets alike. Nothing else reaches a step. */
GStrv room_environment(const Setup *setup, const char *room);
