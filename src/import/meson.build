sources += files(
  'fields.c',
  'numbers.c',
)
