# Only ./run builds these: it sets up a build with clang, the sanitizers and coverage.
if cc.has_argument('-fsanitize=fuzzer-no-link')
  foreach name : ['file', 'segment', 'session-body']
    executable(name, name + '.c', 'exercise.c',
      dependencies: name == 'segment' ? host_dep : data_dep,
      link_args: '-fsanitize=fuzzer',
      build_by_default: false,
    )
  endforeach
endif
