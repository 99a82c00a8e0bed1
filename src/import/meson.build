sources += files(
  'fields.c',
  'fio_file.c',
  'fio_flags.c',
  'fio_number.c',
  'fio_options.c',
  'fio_plan.c',
  'fio_script.c',
  'fio_stream.c',
  'fio_value.c',
  'identify_dump.c',
  'numbers.c',
  'postmark.c',
)
