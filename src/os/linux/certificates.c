#include "os/certificates.h"

#include <glib.h>

const char *os_certificate_bundle(void)
{
    const char *bundles[] = {
        g_getenv("CURL_CA_BUNDLE"),
        g_getenv("SSL_CERT_FILE"),
        "/etc/ssl/certs/ca-certificates.crt", /* Debian, Ubuntu, Arch */
        "/etc/pki/tls/certs/ca-bundle.crt",   /* Red Hat */
        "/etc/ssl/ca-bundle.pem",             /* SUSE */
        "/etc/ssl/cert.pem",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(bundles); i++) {
        if (bundles[i] && g_file_test(bundles[i], G_FILE_TEST_IS_REGULAR)) {
            return bundles[i];
        }
    }
    return NULL;
}
