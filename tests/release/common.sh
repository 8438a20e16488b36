# shellcheck shell=bash
# What the release checks share: a scratch folder, the installed tests and a throw-away Debian.

root=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
scratch=$(mktemp -d -p "${TMPDIR:-/var/tmp}" ticktree-release.XXXXXX)
trap 'rm -rf --one-file-system "$scratch"' EXIT

fail() { echo "${0##*/}: $*" >&2; exit 1; }

# Clones the last commit, through git's transport as from a server.
clone() { git clone -q "file://$root" "$1"; }

# Makes a minimal Debian 12 in $scratch/debian, from the archive that this machine uses, or as a
# copy of the debootstrap folder $1.
make_debian() {
    local archive
    ((EUID == 0)) || fail "this check needs root, for debootstrap and chroot"
    if [[ -n ${1:-} ]]; then
        cp -a "$1" "$scratch/debian"
    else
        command -v debootstrap >/dev/null || fail "install debootstrap first"
        # shellcheck disable=SC2016 # apt expands the field
        archive=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian')
        debootstrap --variant=minbase bookworm "$scratch/debian" "${archive%%$'\n'*}"
    fi
    cp -L /etc/hosts /etc/resolv.conf "$scratch/debian/etc"
    printf '#!/bin/sh\nexit 101\n' >"$scratch/debian/usr/sbin/policy-rc.d"
    chmod +x "$scratch/debian/usr/sbin/policy-rc.d"
}

# Runs a shell command there. The mounts and the processes end with it.
in_debian() {
    # shellcheck disable=SC2016 # the inner shell expands them
    unshare --mount --pid --fork --kill-child bash -ec '
        mount -t proc proc "$1/proc"
        mount --rbind /dev "$1/dev"
        mount --rbind /sys "$1/sys"
        chroot "$1" env -i HOME=/root LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive \
            PATH=/usr/sbin:/usr/bin bash -ec "$2"
        exit' bash "$scratch/debian" "$1"
}
