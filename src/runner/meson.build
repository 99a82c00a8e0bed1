sources += files(
  'choose_methods.c',
  'choose_sizes.c',
  'local.c',
  'names.c',
  'runner.c',
  'schedule.c',
  'stage.c',
  'track.c',
)
