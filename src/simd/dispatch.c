#include "octray/isa.h"

const char *octray_isa_name(octray_isa isa) {
    static const char *const names[OCTRAY_ISA_COUNT] = {"portable", "avx2", "avx512"};
    return names[isa];
}

bool octray_isa_available(octray_isa isa) {
#ifdef HAS_AVX_KERNELS
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
    if (isa == OCTRAY_AVX2)
        return avx2;
    if (isa == OCTRAY_AVX512)
        return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
               __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
#endif
    return isa == OCTRAY_PORTABLE;
}

octray_isa octray_isa_best(void) {
    octray_isa isa = OCTRAY_ISA_COUNT - 1;
    while (!octray_isa_available(isa))
        isa--;
    return isa;
}
