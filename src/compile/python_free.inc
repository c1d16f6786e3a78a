/* wheelmatrix puts this in the place of torch/python.h for a file that uses nothing of Python. It
 * keeps the standard headers that Python.h and pybind11 bring in, since those add overloads, as
 * <math.h> does for abs. */
#pragma once

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

#include <complex>
#include <deque>
#include <forward_list>
#include <iostream>
#include <list>
#include <map>
#include <queue>
#include <set>
#include <typeindex>
#include <valarray>
#include <variant>

/* Without these, their macros would count as Python's, and other standard headers name them. */
#if __has_include(<version>)
#include <version>
#endif
#if __has_include(<cxxabi.h>)
#include <cxxabi.h>
#endif
