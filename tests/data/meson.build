sample_lib = static_library('sample', 'sample.c', dependencies: data_dep)

foreach folder : ['model', 'analysis', 'symbols', 'formats']
  subdir(folder)
endforeach
