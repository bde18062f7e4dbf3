# Runs a server as "$@", and ends its whole process group once the server exits or the input closes.
# The input closes however talos ends, so not even a server that ignores it outlives a killed talos.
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
    echo "exit status $?" >&2
    kill -s KILL -- "-$$"
}
