sources += files(
  'fields.c',
  'numbers.c',
  'postmark.c',
)
