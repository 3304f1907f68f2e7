# shellcheck shell=bash disable=SC2154 # After launch.sh.
# For scripts that build packages without touching the checkout or the user's Maven repository.

# published CHECKOUT   The modules in its BOM, one a line.
published() {
    sed -n '/<dependencyManagement>$/,/^  <\/dependencyManagement>/s#.*<artifactId>\(.*\)</artifactId>#\1#p' \
        "$1/verbatim-bom/pom.xml"
}

# private_repository FOLDER   Makes a Maven repository that shares all with the user's, except for io.verbatim.
private_repository() {
    local entry shared=$HOME/.m2/repository
    mkdir -p "$1/io"
    for entry in "$shared"/* "$shared"/io/*; do
        [[ ! -d $entry || $entry == "$shared"/io || $entry == "$shared"/io/verbatim ]] ||
            ln -s "$entry" "$1${entry#"$shared"}"
    done
}

# copy_sources FOLDER   As a checkout would leave them: with the time of now, and modes by the umask.
copy_sources() {
    local file
    mkdir -p "$1"
    git -C "$project" ls-files --cached --others --exclude-standard | while read -r file; do
        [[ ! -e $project/$file ]] || echo "$file"
    done | tar -C "$project" -cT - | tar -C "$1" -xm --no-same-permissions --no-same-owner
}

# is_compatible OLD_JAR NEW_JAR PACKAGE[;PACKAGE]... [OPTION]...   Prints japicmp's report if not.
is_compatible() {
    local japicmp report
    japicmp=$(tool_class_path japicmp) || exit
    # Not --only-incompatible, with which japicmp overlooks what breaks only sources.
    report=$("$java" -XX:TieredStopAtLevel=1 -cp "$japicmp" japicmp.JApiCmp --old "$1" --new "$2" --include "$3" \
        --include-exclusively --only-modified --error-on-binary-incompatibility --error-on-source-incompatibility \
        "${@:4}" 2>&1) && return
    echo "$report"
    return 1
}
