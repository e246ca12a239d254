# What the scripts of this folder share.

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

need() {
	local program
	for program; do
		command -v "$program" >/dev/null || die "$program is not installed: run make image-deps"
	done
}

# Prints the mirror that the host's apt uses for the archive with the given label.
mirror() {
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" 'Created-By: Packages' | sort -u | sed -n 1p
}

# Starts the script again in a mount namespace of its own, in which arm64 programs run.
enter_arm64() {
	((EUID == 0)) || die "needs root, to install packages and to own the image's files"
	if [[ -z ${TAGLIFT_UNSHARED:-} ]]; then
		TAGLIFT_UNSHARED=1 exec unshare --mount bash "$0" "$@"
	fi
	[[ $(uname -m) == aarch64 ]] && return
	local binfmt=/proc/sys/fs/binfmt_misc
	[[ -e $binfmt/register ]] || mount -t binfmt_misc binfmt_misc $binfmt
	[[ -e $binfmt/qemu-aarch64 ]] || cat /usr/lib/binfmt.d/qemu-aarch64.conf >$binfmt/register
}

here=$(cd "$(dirname "$0")" && pwd)

# Sizes of a slot's two partitions, in MiB. Every later update must fit boxes flashed with these.
kernel_size=128
root_size=768

# Makes the folder $work, which is removed at the end.
make_work() {
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
}
