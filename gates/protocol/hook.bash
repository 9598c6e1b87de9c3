# Retrogate: check this script against the protocol, and record its run.
__retro_run=$(@RETRO@ run-start --pid $$ @OPTIONS@ -- "$0" "$@") || exit
export RETRO_RUN="${RETRO_RUN:-} $__retro_run"

__retro_adopt() { __retro_own=${3-}; }
eval "__retro_adopt $(builtin trap -p EXIT)"

__retro_end() {
  __retro_status=$1
  @RETRO@ run-end "$__retro_run" "$1" || :
  # The script's own trap may yet choose another status.
  exit() {
    [[ $BASH_SUBSHELL != 0 || ${1:-$__retro_status} == "$__retro_status" ]] ||
      @RETRO@ run-end "$__retro_run" "$(($1 & 255))" || :
    builtin exit "$@"
  }
  return "$1"
}
builtin trap '__retro_end $? && :; eval "$__retro_own"' EXIT

# After a fatal signal an EXIT trap sees a stale status, and would record a success.
__retro_watch() {
  local __retro_then="__retro_end $((128 + $2)) && :; builtin trap - EXIT $1"
  builtin trap "$__retro_then; eval \"\$__retro_own\"; kill -$1 $$" "$1"
}
[[ $(builtin trap -p HUP) ]] || __retro_watch HUP 1
[[ $(builtin trap -p INT) ]] || __retro_watch INT 2
[[ $(builtin trap -p TERM) ]] || __retro_watch TERM 15

# An EXIT trap that the script sets later runs after ours, and does not replace it.
trap() {
  if [[ $BASH_SUBSHELL != 0 || $# == 0 || $1 == -[lpP] ]]; then
    builtin trap "$@"
    return
  fi
  [[ $1 != -- ]] || shift
  (($# > 1)) || set -- - "$@"
  local __retro_signal
  for __retro_signal in "${@:2}"; do
    case ${__retro_signal#SIG}:$1 in
      [Ee][Xx][Ii][Tt]:__retro_end*) ;;
      0:- | [Ee][Xx][Ii][Tt]:-) __retro_own= ;;
      0:* | [Ee][Xx][Ii][Tt]:*) __retro_own=$1 ;;
      1:- | HUP:-) __retro_watch HUP 1 ;;
      2:- | INT:-) __retro_watch INT 2 ;;
      15:- | TERM:-) __retro_watch TERM 15 ;;
      *) builtin trap -- "$1" "$__retro_signal" || return ;;
    esac
  done
}
