sources += files(
  'fields.c',
  'identify_dump.c',
  'numbers.c',
  'postmark.c',
)
