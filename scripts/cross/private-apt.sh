#!/bin/sh
# Makes FOLDER the state of an apt that has this system's repositories, and nothing installed.
# Use it with APT_CONFIG=FOLDER/apt.conf. The system's own apt and dpkg stay as they are.
# Usage: private-apt.sh FOLDER deb|deb-src ARCHITECTURE
set -eu
folder=$1
mkdir -p "$folder/lists/partial" "$folder/archives/partial" "$folder/sources"
touch "$folder/status"
for list in /etc/apt/sources.list /etc/apt/sources.list.d/*.list /etc/apt/sources.list.d/*.sources; do
    [ ! -f "$list" ] ||
        sed -e "s/^deb /$2 /" -e "s/^Types:.*/Types: $2/" "$list" >"$folder/sources/${list##*/}"
done
cat >"$folder/apt.conf" <<END
Dir::State::Lists "$folder/lists";
Dir::State::status "$folder/status";
Dir::State::extended_states "$folder/extended_states";
Dir::Cache "$folder";
Dir::Etc::SourceList "/dev/null";
Dir::Etc::SourceParts "$folder/sources";
APT::Architecture "$3";
APT::Architectures "$3";
APT::Sandbox::User "$(id -un)";
Debug::NoLocking "true";
END
# One unreachable repository fails the update, though the others may have all that is needed.
APT_CONFIG=$folder/apt.conf apt-get -q update >"$folder/update.log" 2>&1 || true
