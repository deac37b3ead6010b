# shellcheck shell=bash
# Completions of weft for bash. The tables are filled in from the command's help.

_weft() {
  local -A offers=(
    # OFFERS
  )
  local -A parameters=(
    # PROGRAMS
  )
  local word=$2 verb=weft option='' program='' place=0 each words i

  # bash parts words at each = and :, so the line is read afresh, up to the cursor.
  local line=${COMP_LINE:0:COMP_POINT}
  # shellcheck disable=SC2162 # A backslash is to keep a space in its word.
  read -a words <<<"${line}_"
  local whole=${words[-1]%_}
  for ((i = 1; i < ${#words[@]} - 1; i++)); do
    each=${words[i]}
    if [[ -n $option ]]; then
      option=''
    elif [[ $each == -?* ]]; then
      [[ -z ${offers[$verb $each]-} ]] || option=$each
    elif [[ -n ${offers[$verb $each options]-} ]]; then
      verb+=" $each"
    else
      ((place++ > 0)) || program=$each
    fi
  done
  [[ -n $option || $whole != --*=* ]] || option=${whole%%=*}

  local offer
  if [[ -n $option ]]; then
    offer=${offers[$verb $option]-text}
  elif [[ $whole == -* ]]; then
    offer="choice ${offers[$verb options]}"
  else
    offer=${offers[$verb $place]-${offers[$verb rest]-text}}
  fi

  # It fails outside a completion, as when a test calls this function.
  _weft_option() { compopt -o "$1" 2>/dev/null || true; }
  local ask=()
  case $offer in
    choice* | verb*) ask=(-W "${offer#* }") ;;
    program) ask=(-W "${!parameters[*]}" -f) && _weft_option filenames ;;
    file) ask=(-f) && _weft_option filenames ;;
    folder) ask=(-d) && _weft_option filenames ;;
    parameter)
      [[ -z $program || ${whole#--set=} == *=* ]] || ask=(-W "${parameters[$program]-}" -S "=")
      _weft_option nospace
      ;;
    device)
      ask=(-W "$("$1" devices 2>/dev/null | sed '/not available/d; s/ .*//')" -P "${word%"${word##*,}"}")
      word=${word##*,}
      ;;
  esac
  COMPREPLY=()
  ((${#ask[@]} == 0)) || mapfile -t COMPREPLY < <(compgen "${ask[@]}" -- "$word")
}

complete -F _weft weft
