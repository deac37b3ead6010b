#compdef weft
# Completions of weft for zsh. The tables and the verbs' functions are filled in from the command's help.

_weft_offer_program() {
  local -a programs=(
    # PROGRAMS
  )
  _describe 'standard program' programs
  _files -g '*.(json|xml)(-.)'
}

_weft_offer_parameter() {
  local -A names=(
    # PARAMETERS
  )
  compadd -S = -- ${=names[$line[1]]}
}

_weft_offer_device() {
  compset -P '*,'
  compadd -- ${${${(f)"$(_call_program devices weft devices)"}:#*not available*}%% *}
}

_weft_offer_file() {
  compset -P 1 '[^/]#='
  _files
}

# VERBS
_weft "$@"
