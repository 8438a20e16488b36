host_sources += files(
  'child-tracker.c',
  'descriptor-limit.c',
  'inspect.c',
  'mappings.c',
  'preload.c',
  'process-table.c',
  'running-processes.c',
  'sockets.c',
  'spawn.c',
  'task-files.c',
  'task.c',
  'thread-match.c',
)
