#include "os/sha256.h"

#include <openssl/sha.h>

bool sha256_of_file(const void *bytes, size_t size, sha256_hex *hash, const octray_host *host,
                    octray_error *error) {
    static const size_t step = 1 << 20;
    SHA256_CTX state;
    SHA256_Init(&state);
    for (size_t done = 0; done < size; done += step) {
        if (done > 0 && !octray_keep_going(host, error))
            return false;
        SHA256_Update(&state, (const char *)bytes + done, size - done < step ? size - done : step);
    }
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256_Final(digest, &state);
    *hash = (sha256_hex){0};
    for (size_t i = 0; i < SHA256_DIGITS; i++)
        hash->text[i] = "0123456789abcdef"[i % 2 ? digest[i / 2] % 16 : digest[i / 2] / 16];
    return true;
}

sha256_hex sha256_of(const void *bytes, size_t size) {
    sha256_hex hash = {0};
    sha256_of_file(bytes, size, &hash, NULL, &(octray_error){0});
    return hash;
}
