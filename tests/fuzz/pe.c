/* Reads the input as one of torch's DLLs, whose exports count too. */
#include "library.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0 || data[0] != 'M') {
        return 0;
    }
    g_autoptr(Library) library = read_library(data, size, "torch/lib/c10.dll");
    g_assert_true(!library || library->format == LIBRARY_PE);
    g_assert_true(!library || library_has_magic(data, size));
    return 0;
}
