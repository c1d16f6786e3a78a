#include "os/certificates.h"

#include <glib.h>

const char *os_certificate_bundle(void)
{
    const char *bundles[] = {g_getenv("CURL_CA_BUNDLE"), g_getenv("SSL_CERT_FILE")};

    for (size_t i = 0; i < G_N_ELEMENTS(bundles); i++) {
        if (bundles[i] && g_file_test(bundles[i], G_FILE_TEST_IS_REGULAR)) {
            return bundles[i];
        }
    }
    return NULL;
}
