#!/usr/bin/env bash
# Builds the guest's Debian image unless it is cached, and prints its folder. Building needs root.
# This file is the whole recipe, so its hash names the image. What changes often is on a second disk: see payload.ts.
set -euo pipefail
PATH="$PATH:/usr/sbin:/sbin"

cache="${XDG_CACHE_HOME:-$HOME/.cache}/jaah-ci/system"
image="$cache/image-$(sha256sum <"$0" | cut -c1-16)"
packages=(
  linux-image-cloud-amd64 kmod udev
  systemd systemd-sysv dbus dbus-user-session libpam-systemd
  bubblewrap git libstdc++6 procps socat sudo
)

configure() {
  echo guest >"$1/etc/hostname"
  echo "127.0.0.1 localhost guest" >"$1/etc/hosts"
  echo "/dev/vdb /usr/local ext4 defaults 0 0" >"$1/etc/fstab"
  cat >"$1/etc/systemd/system/test-commands.service" <<'UNIT'
[Unit]
Description=Runs the commands of the tests
After=systemd-logind.service systemd-user-sessions.service

[Service]
ExecStart=/usr/local/bin/node /usr/local/share/test/command-server.mjs
OOMPolicy=continue
TasksMax=infinity

[Install]
WantedBy=multi-user.target
UNIT
  chroot "$1" systemctl enable test-commands.service
  # These would only take time from an emulated processor.
  chroot "$1" systemctl mask getty.target apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer \
    e2scrub_all.timer e2scrub_reap.service fstrim.timer
}

build() {
  local partial="$cache/partial"
  rm -rf --one-file-system "$partial"
  mkdir -p "$partial"
  # In a mount namespace, so that a build which is killed leaves nothing mounted.
  unshare --mount debootstrap --variant=minbase --include="$(IFS=,; echo "${packages[*]}")" bookworm "$partial/tree"
  configure "$partial/tree"
  mv "$partial"/tree/boot/vmlinuz-* "$partial/kernel"
  mv "$partial"/tree/boot/initrd.img-* "$partial/initrd"
  rm -f "$partial"/tree/var/cache/apt/archives/*.deb
  mkfs.ext4 -q -d "$partial/tree" "$partial/root.img" 2G
  rm -rf --one-file-system "$partial/tree"
  mv "$partial" "$image"
}

mkdir -p "$cache"
exec 9>"$cache/lock"
flock 9
if [ ! -d "$image" ]; then build >&2; fi
echo "$image"
