if host_machine.cpu_family() == 'x86_64'
  cases = {
    'control': ['Filters', 'Steering', 'Mishaps'],
    'crashes': ['Crashes'],
    'figures': ['Memory', 'Calls', 'EveryCall'],
    'following': ['Following'],
    'programs': ['unoptimized', 'optimized', 'fortified'],
    'sandboxes': ['Sandboxes'],
    'surroundings': ['Surroundings', 'Families', 'Names'],
  }
  # The builds differ in what the runtime meets, and the runtime is never sanitized.
  every_build = get_option('b_sanitize') == 'none'
  if every_build
    cases += {'programs': cases['programs'] + ['hooks_every_call', 'plain_every_call', 'static', 'musl']}
  endif
  foreach build : ['hooks', 'plain'] + (every_build ? ['pg', 'patchable'] : [])
    foreach compiler : every_build ? ['gcc', 'clang'] : ['gcc']
      cases += {'programs': cases['programs'] + [build + '_' + compiler]}
    endforeach
  endforeach
  foreach topic, names : cases
    foreach name : names
      test(name.to_lower().replace('_', '-'), python,
        args: [files('test_@0@.py'.format(topic)), name],
        env: test_env,
        suite: 'runtime',
        timeout: 600,
      )
    endforeach
  endforeach
endif

test('bpf', executable('test-bpf', 'test-bpf.c', dependencies: host_dep),
  env: test_env,
  suite: 'runtime',
)
