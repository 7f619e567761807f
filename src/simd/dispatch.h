/* One source, a copy per instruction set. A kernel's header declares the copies, its source defines
 * `KERNEL(name)`, and its caller picks one:
 *
 *     typedef void sum_kernel(...);
 *     sum_kernel KERNEL_COPIES(sum);
 *     KERNEL_FOR(view->isa, sum)(...);
 */
#ifndef SIMD_DISPATCH_H
#define SIMD_DISPATCH_H

#include "octray/isa.h"

#define KERNEL_PASTE(name, isa) name##_##isa
#define KERNEL_NAME(name, isa) KERNEL_PASTE(name, isa)
#define KERNEL(name) KERNEL_NAME(name, KERNEL_ISA)

#ifdef HAS_AVX_KERNELS
#define KERNEL_COPIES(name) name##_portable, name##_avx2, name##_avx512
#define KERNEL_FOR(isa, name)                                                                      \
    ((isa) == OCTRAY_AVX512 ? name##_avx512 : (isa) == OCTRAY_AVX2 ? name##_avx2 : name##_portable)
#else
#define KERNEL_COPIES(name) name##_portable
#define KERNEL_FOR(isa, name) ((void)(isa), name##_portable)
#endif

/* The rays that a fan tests as one vector. A node's width is the tree's own affair. */
enum {
    RAY_LANES = 8
};

/* For a loop body that must be compiled into its loop, or a function specialised by a constant. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

#endif
