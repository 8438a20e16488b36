project_tests = ['layers', 'dev', 'harness', 'install']
if get_option('b_sanitize') == 'none'
  project_tests += ['docs', 'isolation']
endif
if get_option('gui') and get_option('b_sanitize') == 'none' and host_machine.cpu_family() == 'x86_64'
  project_tests += 'suites'
endif
if get_option('gui')
  project_tests += 'desktop'
endif
foreach name : project_tests
  test(name, python, args: files(f'test_@name@.py'), env: test_env, suite: 'project', timeout: 180)
endforeach

test('translations', python,
  args: files('test_translations.py'),
  env: test_env,
  suite: 'translations',
  timeout: 120,
)
