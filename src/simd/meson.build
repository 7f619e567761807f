simd_sources = files(
  'dispatch.c', 'set_bits.c',
)
