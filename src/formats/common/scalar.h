/* Numbers as binary files store them, at any alignment. */
#ifndef FORMATS_COMMON_SCALAR_H
#define FORMATS_COMMON_SCALAR_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef enum scalar_type {
    SCALAR_INT8,
    SCALAR_UINT8,
    SCALAR_INT16,
    SCALAR_UINT16,
    SCALAR_INT32,
    SCALAR_UINT32,
    SCALAR_INT64,
    SCALAR_UINT64,
    SCALAR_FLOAT32,
    SCALAR_FLOAT64,
} scalar_type;

static inline size_t scalar_size(scalar_type type) {
    static const uint8_t sizes[] = {1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
    return sizes[type];
}

/* What stands for 1 where a small integer holds a fraction. */
static inline double scalar_full_scale(scalar_type type) {
    static const double scales[] = {INT8_MAX, UINT8_MAX, INT16_MAX, UINT16_MAX};
    return type <= SCALAR_UINT16 ? scales[type] : 1;
}

static inline uint16_t load_16(const char *bytes, bool big_endian) {
    uint16_t bits;
    memcpy(&bits, bytes, sizeof bits);
    return big_endian ? be16toh(bits) : le16toh(bits);
}

static inline uint32_t load_32(const char *bytes, bool big_endian) {
    uint32_t bits;
    memcpy(&bits, bytes, sizeof bits);
    return big_endian ? be32toh(bits) : le32toh(bits);
}

static inline uint64_t load_64(const char *bytes, bool big_endian) {
    uint64_t bits;
    memcpy(&bits, bytes, sizeof bits);
    return big_endian ? be64toh(bits) : le64toh(bits);
}

static inline double scalar_load(const char *bytes, scalar_type type, bool big_endian) {
    union {
        uint32_t narrow_bits;
        float narrow;
        uint64_t wide_bits;
        double wide;
    } real;
    switch (type) {
    case SCALAR_INT8:
        return (int8_t)*bytes;
    case SCALAR_UINT8:
        return (uint8_t)*bytes;
    case SCALAR_INT16:
        return (int16_t)load_16(bytes, big_endian);
    case SCALAR_UINT16:
        return load_16(bytes, big_endian);
    case SCALAR_INT32:
        return (int32_t)load_32(bytes, big_endian);
    case SCALAR_UINT32:
        return load_32(bytes, big_endian);
    case SCALAR_INT64:
        return (double)(int64_t)load_64(bytes, big_endian);
    case SCALAR_UINT64:
        return (double)load_64(bytes, big_endian);
    case SCALAR_FLOAT32:
        real.narrow_bits = load_32(bytes, big_endian);
        return real.narrow;
    default:
        real.wide_bits = load_64(bytes, big_endian);
        return real.wide;
    }
}

#endif
