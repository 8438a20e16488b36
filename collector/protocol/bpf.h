// Runs a seccomp filter, which is a program in classic BPF, as the kernel would.
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stdint.h>

// What the filter returns for this system call. One that the kernel would refuse gives
// SECCOMP_RET_KILL_THREAD, as a division by zero does.
uint32_t tt_bpf_run(const struct sock_filter *code, uint32_t length,
                    const struct seccomp_data *call);

// Whether the filter lets the call go ahead as it is.
bool tt_bpf_allows(const struct sock_fprog *filter, const struct seccomp_data *call);
