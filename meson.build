project('ticktree', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
app_id = 'org.ticktree.Ticktree'
prefix = get_option('prefix')
private_libdir = get_option('libdir') / 'ticktree'

config = configuration_data()
config.set_quoted('TT_VERSION', meson.project_version())
config.set_quoted('TT_APP_ID', app_id)
config.set_quoted('GETTEXT_PACKAGE', 'ticktree')
# Relative to the prefix, so that an installed tree can be moved.
config.set_quoted('TT_BINDIR', get_option('bindir'))
config.set_quoted('TT_PRIVATE_LIBDIR', private_libdir)
config.set_quoted('TT_DATADIR', get_option('datadir'))
config.set_quoted('TT_LOCALEDIR', get_option('localedir'))
configure_file(output: 'config.h', configuration: config)

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DGETTEXT_PACKAGE="ticktree"',
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  '-Wno-unused-parameter',
  '-Wshadow',
  '-Wmissing-prototypes',
  '-Wstrict-prototypes',
  language: 'c',
)

root_include = include_directories('.')
gio_dep = [dependency('gio-2.0', version: '>= 2.74'), dependency('gio-unix-2.0')]
math_dep = cc.find_library('m')

subdir('data')
subdir('collector')
if get_option('gui')
  subdir('ui')
endif
subdir('app')
subdir('po')
if get_option('gui')
  subdir('packaging')
endif
if get_option('tests')
  subdir('tests')
endif
