sample_lib = static_library('sample', 'sample.c', dependencies: data_dep)
make_timeline = executable('make-timeline', 'make-timeline.c', dependencies: data_dep)
executable('simulate-run', 'simulate-run.c', dependencies: data_dep) # For the benchmark.

foreach folder : ['model', 'analysis', 'symbols', 'formats']
  subdir(folder)
endforeach
