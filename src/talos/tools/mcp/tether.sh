# Runs a server as "$@", and ends its whole process group once the server exits or the input closes.
# The input closes however talos ends, so not even a server that ignores it outlives a killed talos.
if ! command -v "$1" >/dev/null; then
    printf 'there is no program %s. Install it, or give its full path.\n' "$1" >&2
    exit 127
fi
trap : TERM
{
    cat
    exec >&-
    trap '' TERM
    sleep 1
    kill -s TERM -- "-$$"
    sleep 0.5
    kill -s KILL -- "-$$"
} | {
    trap : TERM
    (exec "$@")
    echo "(exit status $?)" >&2
    kill -s KILL -- "-$$"
}
