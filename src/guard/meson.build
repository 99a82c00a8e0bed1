sources += files(
  'journal.c',
  'signature.c',
  'target.c',
  'undo.c',
)
