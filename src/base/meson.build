sources += files(
  'error.c',
  'text.c',
  'units.c',
)
