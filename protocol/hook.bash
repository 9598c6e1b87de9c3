# Retrogate: check this script against the protocol, and record its run.
[ -n "${BASH_VERSION-}" ] || {
  echo "retro: shell-init needs bash. Begin the script with #!/usr/bin/env bash, or start it with \`retro run\`." >&2
  exit 2
}
__retro_flags=$-
set +a # none of this is for the scripts that this one starts
# The run lasts while this file is open. Its times tell the script's work from the machine's.
__retro_lock=@RUNNING@/$$-$RANDOM$RANDOM.lock
exec 219>"$__retro_lock" && times >&219
__retro_run=$(@RETRO@ run-start --lock "$__retro_lock" --folder "$PWD" @OPTIONS@ -- "$0" "$@") || exit
unset PROTOCOL_OVERRIDE # it was for this script, and not for the runs inside it
export RETRO_RUN="${RETRO_RUN:-} $__retro_run"

__retro_adopt() { __retro_own=${3-}; }
eval "__retro_adopt $(builtin trap -p EXIT)"

__retro_record() {
  if [[ $BASH_SUBSHELL == 0 && $1 != "${__retro_status-}" ]]; then
    [[ ! -w $__retro_lock ]] || times >|"$__retro_lock"
    @RETRO@ run-end "$__retro_run" "$(($1 & 255))" || :
  fi
  __retro_status=$1
}
__retro_end() {
  __retro_record "$1"
  # The script's own trap may yet choose another status, or fail under `set -e`.
  eval 'exit() { __retro_record "${1:-$__retro_status}"; builtin exit "$@"; }'
  [[ $- != *e* ]] || builtin trap '[[ $- != *e* ]] || __retro_record "$PIPESTATUS"' ERR
  return "$1"
}
builtin trap '__retro_end $? && :; eval "$__retro_own"' EXIT

# After a fatal signal an EXIT trap sees a stale status, and would record a success.
__retro_watch() {
  local __retro_then="__retro_end \$((128 + \$(kill -l $1))) && :; builtin trap - EXIT $1"
  builtin trap "$__retro_then; eval \"\$__retro_own\"; kill -$1 $$" "$1"
}
for __retro_signal in HUP INT PIPE ALRM TERM USR1 USR2; do
  [[ $(builtin trap -p $__retro_signal) ]] || __retro_watch $__retro_signal
done

# An EXIT trap that the script sets later runs after ours, and does not replace it.
__retro_trap() {
  if [[ $* == "-p EXIT" ]]; then
    [[ ! $__retro_own ]] || printf 'trap -- %q EXIT\n' "$__retro_own"
    return 0
  elif [[ $BASH_SUBSHELL != 0 || $# == 0 || $1 == -[lpP] ]]; then
    builtin trap "$@"
    return
  fi
  [[ $1 != -- ]] || shift
  (($# > 1)) || set -- - "$@"
  local __retro_signal
  for __retro_signal in "${@:2}"; do
    case $__retro_signal in
      [1-9] | [1-9][0-9]) __retro_signal=$(kill -l "$__retro_signal") ;;
    esac
    case ${__retro_signal#SIG}:$1 in
      [Ee][Xx][Ii][Tt]:__retro_end*) ;;
      0:- | [Ee][Xx][Ii][Tt]:-) __retro_own= ;;
      0:* | [Ee][Xx][Ii][Tt]:*) __retro_own=$1 ;;
      HUP:- | INT:- | PIPE:- | ALRM:- | TERM:- | USR[12]:-) __retro_watch "${__retro_signal#SIG}" ;;
      *) builtin trap -- "$1" "$__retro_signal" || return ;;
    esac
  done
}
if [[ -o posix ]]; then # where no function may be called `trap`, and aliases are always on
  alias trap=__retro_trap
  __retro_end() {
    __retro_record "$1"
    return "$1"
  }
else
  eval 'trap() { __retro_trap "$@"; }'
fi
[[ $__retro_flags != *a* ]] || set -a
