# The script `run` builds these with clang, and with coverage and sanitizers throughout.
fuzz_includes = include_directories('..')
fuzz_support = static_library('fuzz_support', '../formats/samples.c', '../formats/inspect.c',
  '../convert/outputs.c', 'host.c', dependencies: formats, include_directories: fuzz_includes)

fuzz_targets = {
  'obj': ['reader.c', formats, ['-DMATCHES=looks_like_obj']],
  'stl': ['reader.c', formats, ['-DMATCHES=looks_like_any_stl']],
  'ply': ['reader.c', formats, ['-DMATCHES=looks_like_ply']],
  'off': ['reader.c', formats, ['-DMATCHES=looks_like_off']],
  'glb': ['reader.c', formats, ['-DMATCHES=looks_like_glb']],
  'gltf': ['reader.c', formats, ['-DMATCHES=looks_like_gltf']],
  'json': ['reader.c', formats, ['-DMATCHES=looks_like_json']],
  'bundle': ['reader.c', formats, ['-DMATCHES=looks_like_any_bundle']],
  'any': ['reader.c', formats, ['-DMATCHES=looks_like_anything']],
  'converted': ['converted.c', formats, []],
  'gzip': ['gzip.c', formats, []],
  'request': ['request.c', service, []],
}
foreach name, target : fuzz_targets
  executable('fuzz_' + name, target[0], dependencies: target[1], c_args: target[2],
    link_with: fuzz_support, link_args: '-fsanitize=fuzzer', include_directories: fuzz_includes)
endforeach
executable('write_samples', 'write_samples.c', link_with: fuzz_support, dependencies: formats,
  include_directories: fuzz_includes)
