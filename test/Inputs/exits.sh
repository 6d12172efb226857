# Passes when the command after the first argument exits with that status.
expected=$1
shift
"$@" 2>&1
status=$?
[ "$status" -eq "$expected" ] && exit 0
echo "expected exit status $expected, not $status" >&2
exit 1
