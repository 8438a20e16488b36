if host_machine.cpu_family() == 'x86_64'
  cases = {
    'control': ['Filters', 'Steering', 'Mishaps'],
    'figures': ['Memory', 'Calls'],
    'programs': ['unoptimized', 'optimized', 'fortified'],
    'surroundings': ['Surroundings', 'Families', 'Names'],
  }
  foreach build : ['hooks', 'plain', 'pg', 'patchable']
    cases += {'programs': cases['programs'] + [build + '_gcc', build + '_clang']}
  endforeach
  foreach topic, names : cases
    foreach name : names
      test(name.to_lower().replace('_', '-'), python,
        args: [files('test_@0@.py'.format(topic)), name],
        env: test_env,
        suite: 'collector',
        timeout: 600,
      )
    endforeach
  endforeach
endif
