# It keeps its debug information in every build type, for the source view.
demo = executable('ticktree-demo', 'demo.c',
  c_args: ['-g', '-finstrument-functions'],
  dependencies: dependency('threads'),
  override_options: ['b_sanitize=none', 'b_lto=false', 'optimization=2'],
  install: true,
  install_dir: private_libdir,
)
install_data('demo.c', install_dir: private_libdir)
