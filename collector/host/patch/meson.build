host_sources += files(
  'coverage.c',
  'draft.c',
  'entries.c',
  'placement.c',
  'planner.c',
  'pointers.c',
  'returns.c',
  'special.c',
  'survey.c',
  'sweep.c',
  'window.c',
  'x86_64/clones.c',
  'x86_64/decode.c',
  'x86_64/emit.c',
  'x86_64/loads.c',
  'x86_64/unwind.c',
)
host_deps += cc.find_library('Zydis')
