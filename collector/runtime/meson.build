runtime_sources = files(
  '../protocol/bpf.c',
  '../protocol/filter-store.c',
  'base/chunks.c',
  'base/clock.c',
  'base/interpose.c',
  'base/link-maps.c',
  'base/modules.c',
  'base/seccomp.c',
  'base/system.c',
  'base/hash-table.c',
  'base/text.c',
  'counters/blocks.c',
  'counters/call-counters.c',
  'counters/rests.c',
  'counters/slot-pages.c',
  'ipc/rpc-client.c',
  'process/environment.c',
  'process/exec.c',
  'process/forks.c',
  'process/introduction.c',
  'process/lifecycle.c',
  'process/modules.c',
  'process/pause.c',
  'process/sandbox.c',
  'process/system-calls.c',
  'timing/brief.c',
  'timing/calibrate.c',
  'timing/callers.c',
  'timing/context-tree.c',
  'timing/dlang.c',
  'timing/durations.c',
  'timing/hooks.c',
  'timing/inlining.c',
  'timing/longjmp.c',
  'timing/pacing.c',
  'timing/preempted.c',
  'timing/regions.c',
  'timing/rpc-cache.c',
  'timing/shadow-stack.c',
  'timing/signal-nesting.c',
  'timing/suspended-frames.c',
  'timing/thread-end.c',
  'timing/threads.c',
  'timing/timers.c',
)
if host_machine.cpu_family() == 'x86_64'
  runtime_sources += files(
    'heap/accounts.c',
    'heap/frame-rules.c',
    'heap/hook.S',
    'heap/hooks.c',
    'heap/live-blocks.c',
    'heap/lock.c',
    'heap/paths.c',
    'heap/unwinder.c',
    'patch/backtrace.c',
    'patch/crashes.c',
    'patch/disable.c',
    'patch/faults.c',
    'patch/gmon.c',
    'patch/journal.c',
    'patch/loader.c',
    'patch/pages.c',
    'patch/patch.c',
    'patch/plans.c',
    'patch/return-stubs.c',
    'process/attach.c',
    'process/turns.c',
    'x86_64/counting.S',
    'x86_64/counting.c',
    'x86_64/hooks.S',
    'x86_64/offsets.c',
    'x86_64/patched.c',
    'x86_64/patches.S',
    'x86_64/pool.S',
    'x86_64/system-call.S',
  )
else
  runtime_sources += files('generic/entry.c')
endif

# The runtime runs inside any function of any program, so it brings no hardening, no sanitizer and
# no call into the C library that its source does not show.
runtime_args = ['-ffreestanding', '-fno-stack-protector', '-U_FORTIFY_SOURCE', '-fno-plt']
runtime_args += '-ftls-model=initial-exec'
# An allocation passes through ten short functions, which are fetched a cache line at a time.
runtime_args += '-falign-functions=64'
if host_machine.cpu_family() in ['x86_64', 'aarch64']
  runtime_args += '-mgeneral-regs-only'
endif

runtime_lib = shared_library('ticktree-runtime', runtime_sources,
  include_directories: root_include,
  c_args: runtime_args,
  link_args: ['-Wl,-z,now', '-Wl,-z,initfirst', '-Wl,-z,nodelete', '-Wl,-Bsymbolic'],
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'b_coverage=false', 'optimization=2'],
  install: true,
  install_dir: private_libdir,
)

if host_machine.cpu_family() == 'x86_64'
  subdir('freestanding')
endif
