sources += files(
  'data_file.c',
  'journal.c',
  'made.c',
  'signature.c',
  'state.c',
  'target.c',
  'undo.c',
)
