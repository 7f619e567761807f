/* The table that lets AVX2 pack chosen lanes together: for each mask of eight bits, the places of
 * those that are set, a byte each. */
#include <stdint.h>

/* Each level doubles the entries: first those without its bit, then those with it. Lower bits are
 * decided last, and push the higher ones' places up a byte. */
#define BIT_0(places) (places), (places) << 8
#define BIT_1(places) BIT_0(places), BIT_0((places) << 8 | 1)
#define BIT_2(places) BIT_1(places), BIT_1((places) << 8 | 2)
#define BIT_3(places) BIT_2(places), BIT_2((places) << 8 | 3)
#define BIT_4(places) BIT_3(places), BIT_3((places) << 8 | 4)
#define BIT_5(places) BIT_4(places), BIT_4((places) << 8 | 5)
#define BIT_6(places) BIT_5(places), BIT_5((places) << 8 | 6)

const uint64_t wide_set_bits[256] = {BIT_6(0ULL), BIT_6(7ULL)};
