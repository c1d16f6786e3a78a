#include "os/traits.h"

bool os_is_windows(void)
{
    return false;
}

const char *os_program_suffix(void)
{
    return "";
}
