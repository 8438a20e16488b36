ticktree = executable('ticktree',
  files(
    'attach.c',
    'clocks.c',
    'commands.c',
    'control.c',
    'diff.c',
    'export.c',
    'input.c',
    'main.c',
    'merge.c',
    'output-name.c',
    'record.c',
    'recorder.c',
    'report.c',
    'report/csv.c',
    'report/details.c',
    'report/diff.c',
    'report/json.c',
    'report/origins.c',
    'report/paths.c',
    'report/text.c',
    'save.c',
    'signals.c',
    'standalone.c',
    'terminal.c',
    'witness.c',
  ),
  dependencies: host_dep,
  install: true,
)

install_man('ticktree.1')
install_data('ticktree.bash',
  rename: 'ticktree',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions',
)

subdir('demo')
