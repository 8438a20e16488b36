host_sources = files('options.c', 'recording.c', 'spawn.c')
host_deps = [data_dep]

host_lib = static_library('ticktree-host', host_sources, dependencies: host_deps)
host_dep = declare_dependency(link_with: host_lib, dependencies: host_deps)
