ticktree = executable('ticktree',
  files(
    'cli/command.c',
    'cli/input.c',
    'cli/output-name.c',
    'cli/save.c',
    'cli/terminal.c',
    'commands/attach.c',
    'commands/clocks.c',
    'commands/control.c',
    'commands/diff.c',
    'commands/export.c',
    'commands/merge.c',
    'commands/record.c',
    'commands/report.c',
    'commands/standalone.c',
    'main.c',
    'recording/recorder.c',
    'recording/signal-sentinel.c',
    'recording/signals.c',
    'report/csv.c',
    'report/details.c',
    'report/diff.c',
    'report/json.c',
    'report/paths.c',
    'report/processes.c',
    'report/text.c',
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
