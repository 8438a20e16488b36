cycles_sources = files('cycles.c')

# The way from the installed library to the command, so that an installed tree can be moved.
way_to_bindir = []
foreach part : get_option('libdir').split('/')
  way_to_bindir += '..'
endforeach
way_to_bindir = '/'.join(way_to_bindir) / get_option('bindir')

# standalone.c depends on tail calls, and profiled programs are not built with sanitizers.
libticktree = shared_library('ticktree', cycles_sources, 'counters.c', 'helper.c', 'standalone.c',
  c_args: ['-DTT_LIBDIR_TO_BINDIR="@0@"'.format(way_to_bindir), '-foptimize-sibling-calls'],
  include_directories: root_include,
  gnu_symbol_visibility: 'hidden',
  link_args: ['-Wl,-z,nodelete', '-Wl,-z,now', '-Wl,-Bsymbolic-functions'],
  override_options: ['optimization=2', 'b_sanitize=none', 'b_coverage=false'],
  version: '0.1.0',
  soversion: '0',
  install: true,
)

import('pkgconfig').generate(libticktree,
  name: 'Ticktree',
  filebase: 'ticktree',
  description: 'Counters, clocks and named regions for the Ticktree profiler',
)

# For the build folder. Meson's own uninstalled file would find neither the header nor, at run
# time, the library.
configure_file(
  input: 'ticktree.pc.in',
  output: 'ticktree.pc',
  configuration: {
    'includedir': (meson.project_source_root() / 'collector' / 'include').replace(' ', '\\ '),
    'libdir': meson.current_build_dir().replace(' ', '\\ '),
    'version': meson.project_version(),
  },
)

shared_library('ticktree-dlang', 'dlang-redirect.c',
  include_directories: root_include,
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'b_coverage=false'],
  install: true,
  install_dir: private_libdir,
)
