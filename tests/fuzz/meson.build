fuzz_targets = declare_dependency(
  link_with: static_library(
    'fuzz_targets',
    ['ata.c', 'checks.c', 'files.c', 'fuzz.c', 'pastes.c', 'plans.c', 'remote.c'],
    dependencies: core,
  ),
  dependencies: cli,
)
test(
  'fuzz-inputs',
  executable('replay', 'replay.c', dependencies: fuzz_targets),
  args: meson.current_source_dir() / 'inputs',
  suite: 'unit',
  timeout: 300,
)
# Only `make fuzz` builds this, with clang.
executable(
  'search',
  'search.c',
  link_args: '-fsanitize=fuzzer',
  dependencies: fuzz_targets,
  build_by_default: false,
)
