/* One image of device code: a cubin or a PTX module. */
#pragma once

#include "base/error.h"

/* The kernels' symbols, or NULL when it is no cubin. *toolkit gets the CUDA version that wrote
 * it, as 128, where it says so. */
GPtrArray *cubin_kernels(char *image, size_t size, int *toolkit);
GPtrArray *ptx_kernels(const char *text);
