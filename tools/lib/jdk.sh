# shellcheck shell=sh
# Finds a JDK 25. The tool's archive ships this file, so it needs no more than a POSIX shell.

fail() {
    echo "${0##*/}: $*" >&2
    exit 1
}

is_jdk_25() (
    [ -x "$1/bin/java" ] && [ -r "$1/release" ] || exit 1
    version=$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$1/release")
    [ "${version:-0}" -ge 25 ]
)

find_jdk() (
    on_path=$(readlink -f "$(command -v java)" 2>/dev/null || true)
    for home in "${JAVA_HOME:-}" "${on_path%/bin/java}" /usr/lib/jvm/* /usr/java/* /opt/java/* /opt/jdk* \
        /Library/Java/JavaVirtualMachines/*/Contents/Home "${HOME:-}"/.sdkman/candidates/java/* "${HOME:-}"/.jdks/*; do
        if is_jdk_25 "$home"; then
            printf '%s\n' "$home"
            exit
        fi
    done
    # A version manager's java is a script, and only the JVM that it starts knows its home.
    home=$(java -XshowSettings:properties -version 2>&1 | sed -n 's/^ *java\.home = //p')
    is_jdk_25 "$home" || fail "Verbatim needs JDK 25 or later. Install one, such as Temurin 25, and set JAVA_HOME to it."
    printf '%s\n' "$home"
)
