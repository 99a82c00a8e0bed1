# Programs that the guest's tests run there.
alias_target(
  'guest-tools',
  executable('drive', 'drive.c', dependencies: core, build_by_default: false),
  executable('spin', 'spin.c', build_by_default: false),
  executable('transfer', 'transfer.c', dependencies: core, build_by_default: false),
)
