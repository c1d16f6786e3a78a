/* Where this machine keeps the certificates that it trusts. */
#pragma once

/* The bundle that the environment names, else the distribution's, else NULL for the system's store.
 * A library that was built on another distribution would look in the wrong place. */
const char *os_certificate_bundle(void);
