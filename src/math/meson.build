math_sources = files(
  'transform.c',
)
