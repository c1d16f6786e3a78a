/* A wheel's file name, and what its tags promise. */
#pragma once

#include "base/error.h"

typedef struct {
    char *project;
    char *version;                 /* the whole of it: 0.1.0+cu130.torch2.11 */
    char *label;                   /* what follows the "+", or NULL */
    char *build;                   /* or NULL */
    char *python, *abi, *platform; /* each may hold several tags, joined by dots */
} WheelName;

/* Takes a file name or a path. */
WheelName *wheel_name_parse(const char *path, GError **error);
void wheel_name_free(WheelName *name);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WheelName, wheel_name_free)

char *wheel_name_format(const WheelName *name);
/* Every "python-abi-platform", as the WHEEL file lists them. */
GStrv wheel_name_tags(const WheelName *name);

/* `python` is a CPython such as "3.12" or "3.14t". Knows abi3 and py3-none. */
bool wheel_name_serves_python(const WheelName *name, const char *python);
/* Whether it is not tied to one Python version: abi3 or py3-none. */
bool wheel_name_spans_pythons(const WheelName *name);
/* For a person: "3.12", "3.14t", "3.9 or later" or "3". */
char *wheel_name_describe_python(const WheelName *name);
/* As a matrix names it, such as "linux-x86_64"; "any"; or the tag itself for other platforms. */
char *wheel_name_os(const WheelName *name);
/* The platform tag for Windows on a CPU, such as "win_amd64" for "x86_64"; or NULL. */
const char *wheel_platform_of_windows(const char *cpu);
/* The oldest glibc that a manylinux tag promises, such as "2.28", or NULL. */
char *wheel_name_glibc(const WheelName *name);

/* Lower case, with each run of "-_." as `separator`: '-' in an index, '_' in a file name. */
char *project_normalize(const char *project, char separator);
