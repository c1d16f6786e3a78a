/* What GLib's headers must know of 64-bit Windows. conda-forge's libglib has every header but this
 * one, which GLib's own build generates. */
#ifndef WHEELMATRIX_GLIBCONFIG_H
#define WHEELMATRIX_GLIBCONFIG_H

#include <float.h>
#include <glib/gmacros.h>
#include <limits.h>

/* The oldest GLib that the source allows itself. */
#define GLIB_MAJOR_VERSION 2
#define GLIB_MINOR_VERSION 72
#define GLIB_MICRO_VERSION 0

#define G_OS_WIN32
#define G_PLATFORM_WIN32
#define G_DIR_SEPARATOR '\\'
#define G_DIR_SEPARATOR_S "\\"
#define G_SEARCHPATH_SEPARATOR ';'
#define G_SEARCHPATH_SEPARATOR_S ";"
#define G_GNUC_INTERNAL
#define G_HAVE_GNUC_VARARGS 1
#define G_HAVE_ISO_VARARGS 1
#define G_VA_COPY va_copy
#define G_ATOMIC_LOCK_FREE

typedef signed char gint8;
typedef unsigned char guint8;
typedef short gint16;
typedef unsigned short guint16;
typedef int gint32;
typedef unsigned guint32;
typedef long long gint64, gssize, goffset, gintptr;
typedef unsigned long long guint64, gsize, guintptr;
typedef void *GPid;

#define GLIB_SIZEOF_LONG 4
#define GLIB_SIZEOF_VOID_P 8
#define GLIB_SIZEOF_SIZE_T 8
#define GLIB_SIZEOF_SSIZE_T 8

#define G_MINFLOAT FLT_MIN
#define G_MAXFLOAT FLT_MAX
#define G_MINDOUBLE DBL_MIN
#define G_MAXDOUBLE DBL_MAX
#define G_MINSHORT SHRT_MIN
#define G_MAXSHORT SHRT_MAX
#define G_MININT INT_MIN
#define G_MAXINT INT_MAX
#define G_MINLONG LONG_MIN
#define G_MAXLONG LONG_MAX
#define G_MINSSIZE LLONG_MIN
#define G_MAXSSIZE LLONG_MAX
#define G_MINOFFSET LLONG_MIN
#define G_MAXOFFSET LLONG_MAX
#define G_MAXUSHORT USHRT_MAX
#define G_MAXUINT UINT_MAX
#define G_MAXULONG ULONG_MAX
#define G_MAXSIZE ULLONG_MAX

#define G_GINT64_CONSTANT(value) (value##LL)
#define G_GUINT64_CONSTANT(value) (value##ULL)
#define G_GOFFSET_CONSTANT(value) (value##LL)
#define G_GINT16_MODIFIER "h"
#define G_GINT16_FORMAT "hi"
#define G_GUINT16_FORMAT "hu"
#define G_GINT32_MODIFIER ""
#define G_GINT32_FORMAT "i"
#define G_GUINT32_FORMAT "u"
#define G_GINT64_MODIFIER "ll"
#define G_GINT64_FORMAT "lli"
#define G_GUINT64_FORMAT "llu"
#define G_GSSIZE_MODIFIER "ll"
#define G_GSSIZE_FORMAT "lli"
#define G_GSIZE_FORMAT "llu"
#define G_GOFFSET_MODIFIER "ll"
#define G_GOFFSET_FORMAT "lli"
#define G_GINTPTR_MODIFIER "ll"
#define G_GINTPTR_FORMAT "lli"
#define G_GUINTPTR_FORMAT "llu"
#define G_GSIZE_MODIFIER "ll"
#define G_PID_FORMAT "p"

#define GPOINTER_TO_INT(pointer) ((gint)(gint64)(pointer))
#define GPOINTER_TO_UINT(pointer) ((guint)(guint64)(pointer))
#define GINT_TO_POINTER(value) ((gpointer)(gint64)(value))
#define GUINT_TO_POINTER(value) ((gpointer)(guint64)(value))

#define G_BYTE_ORDER G_LITTLE_ENDIAN
#define GINT16_TO_LE(value) ((gint16)(value))
#define GINT16_TO_BE(value) ((gint16)__builtin_bswap16(value))
#define GUINT16_TO_LE(value) ((guint16)(value))
#define GUINT16_TO_BE(value) ((guint16)__builtin_bswap16(value))
#define GINT32_TO_LE(value) ((gint32)(value))
#define GINT32_TO_BE(value) ((gint32)__builtin_bswap32(value))
#define GUINT32_TO_LE(value) ((guint32)(value))
#define GUINT32_TO_BE(value) ((guint32)__builtin_bswap32(value))
#define GINT64_TO_LE(value) ((gint64)(value))
#define GINT64_TO_BE(value) ((gint64)__builtin_bswap64(value))
#define GUINT64_TO_LE(value) ((guint64)(value))
#define GUINT64_TO_BE(value) ((guint64)__builtin_bswap64(value))

#define GLIB_SYSDEF_POLLIN = 1
#define GLIB_SYSDEF_POLLPRI = 2
#define GLIB_SYSDEF_POLLOUT = 4
#define GLIB_SYSDEF_POLLERR = 8
#define GLIB_SYSDEF_POLLHUP = 16
#define GLIB_SYSDEF_POLLNVAL = 32

#endif
