data_deps += dependency('libprotobuf-c')
data_sources += files(
  'prune.c',
  'read.c',
  'write-heap.c',
  'write-lines.c',
  'write.c',
  'writer.c',
)
data_sources += custom_target('pprof-messages',
  input: 'pprof.proto',
  output: ['pprof.pb-c.c', 'pprof.pb-c.h'],
  command: [find_program('protoc-c'), '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'],
)
