/* Tells whether a file could mean anything else without Python's headers. A declaration that it
 * needs makes its compile fail, but a test of a missing macro would go unnoticed. */
#pragma once

#include "shim/client.h"

#define TORCH_API_FOLDER "torch/include/torch/csrc/api/include"

/* Whether Python's own headers are among the files. */
bool python_names_reached(const GPtrArray *files);
/* Whether the stand-in is, however it was spelt. */
bool python_names_replaced(const GPtrArray *files);
/* Whether these files, read by a call as written, include torch/extension.h, and the project's own
 * among them name nothing that looks like Python's or pybind11's. It spares hopeless trials. */
bool python_names_promise(const ShimConfig *config, const GPtrArray *files);

/* The macros that torch/extension.h leaves otherwise with the stand-in, under the cell's Python. */
typedef struct PythonNames PythonNames;

/* Asks the preprocessor, with the flags of each client's call. NULL if it gives no sure answer. */
PythonNames *python_names_find(const ShimClient *written, const ShimClient *python_free,
                               GError **error);
void python_names_free(PythonNames *names);
/* What the answer depends on. */
const char *python_names_inputs(const PythonNames *names);
/* NULL, or why a call that read these files with the stand-in needs the real header. */
char *python_names_objection(const PythonNames *names, const GPtrArray *files);
