/* The instruction sets that kernels are compiled for. All give the same answers, bit for bit.
 * These functions own nothing and are safe on any thread. */
#ifndef OCTRAY_ISA_H
#define OCTRAY_ISA_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum octray_isa {
    OCTRAY_PORTABLE, /* SSE2 or NEON */
    OCTRAY_AVX2,
    OCTRAY_AVX512,
    OCTRAY_ISA_COUNT,
} octray_isa;

/* "portable", "avx2" or "avx512". */
const char *octray_isa_name(octray_isa isa);
bool octray_isa_available(octray_isa isa);
octray_isa octray_isa_best(void);

#ifdef __cplusplus
}
#endif
#endif
