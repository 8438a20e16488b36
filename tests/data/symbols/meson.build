test('names', executable('test-names', 'test-names.c', dependencies: data_dep),
  env: test_env,
  suite: 'symbols',
  timeout: 120,
)

test('elf', python,
  args: files('test_elf.py'),
  depends: executable('describe', 'describe.c', dependencies: data_dep),
  env: test_env,
  suite: 'symbols',
  timeout: 120,
)
