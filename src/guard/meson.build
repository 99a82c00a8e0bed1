sources += files(
  'data_file.c',
  'hold.c',
  'journal.c',
  'made.c',
  'signature.c',
  'state.c',
  'target.c',
  'undo.c',
)
