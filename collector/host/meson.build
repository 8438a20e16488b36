host_sources = cycles_sources + files(
  '../protocol/bpf.c',
  '../protocol/filter-store.c',
  'backend.c',
  'clocks.c',
  'method.c',
  'options.c',
  'patterns.c',
  'recording.c',
  'standalone.c',
)
host_deps = [data_dep]

subdir('process')
subdir('ptrace')
subdir('unwind')
subdir('dlang')
subdir('patch')
subdir('sample')
subdir('ipc')
subdir('heap')
subdir('snapshot')
subdir('instrument')
subdir('attach')

host_lib = static_library('ticktree-host', host_sources,
  c_args: '-DG_LOG_DOMAIN="ticktree"',
  dependencies: host_deps,
)
host_dep = declare_dependency(link_with: host_lib, dependencies: host_deps)
