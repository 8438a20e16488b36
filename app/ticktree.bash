# shellcheck shell=bash
# Completion for ticktree(1). Commands, options and formats come from the program's own help.

# Prints the first word of each line of a help text that is indented by two spaces.
_ticktree_listed() {
    LC_ALL=C "$@" --help 2>/dev/null | sed -n '/^\(Commands\|Formats\):/,$s/^  \([a-z][a-z-]*\) .*/\1/p'
}

# Prints a command's options; those that take a value end in "=".
_ticktree_options() {
    LC_ALL=C "$@" --help 2>/dev/null |
        sed -n 's/^  \(-[a-z]\), \(--[a-z-]*\)\(=\?\).*/\1\3 \2\3/p; s/^  \(--[a-z-]*=\?\).*/\1/p'
}

# Prints the values of an option; fails if they are file names.
_ticktree_values() {
    local program=$1 command=$2 option=$3
    case "$command $option" in
        *' -o' | *' --output' | *' --symbols' | *' --source-dir') return 1 ;;
        *' -m' | *' --method') echo auto hooks patch sample ;;
        *' --clock') echo tsc wall cpu ;;
        *' --event') echo running waiting elapsed allocations allocated peak leaked temporary ;;
        *' --color') echo auto always never ;;
        *' --order') echo classic cluster ;;
        *' --group') echo module file namespace ;;
        'annotate --show') echo both source code ;;
        *' --show') echo summary notes functions tree bottom-up hot-path slow-calls timeline waits allocations processes threads modules skipped ;;
        'export -f' | 'export --format') _ticktree_listed "$program" export ;;
        'report -f' | 'report --format') echo text csv json ;;
        'diff -f' | 'diff --format') echo text json ;;
        'diff -s' | 'diff --sort') echo func self tree total calls waiting name ;;
        'report -s' | 'report --sort' | 'report -c' | 'report --columns')
            echo name calls tree total func self per-call tree-per-call error raw-tree raw-func \
                min median p90 p99 max run-min run-mean run-max spread module file line symbol \
                waiting-tree waiting-func ;;
    esac
}

_ticktree() {
    local program=$1 current=$2 command=${COMP_WORDS[1]} words options
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        mapfile -t COMPREPLY < <(compgen -W "$(_ticktree_listed "$program") --help --version" -- "$current"
            [[ $current ]] && compgen -f -- "$current")
        return
    fi
    [[ $'\n'$(_ticktree_listed "$program")$'\n' == *$'\n'$command$'\n'* ]] || return 0
    options=$(_ticktree_options "$program" "$command")

    # Bash splits --option=value into three words.
    local i word pending='' operands=0 ended=''
    for ((i = 2; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $pending ]]; then
            [[ $word == = ]] || pending=
        elif [[ $word == -- && ! $ended ]]; then
            ended=yes
        elif [[ $word == -* && ! $ended ]]; then
            [[ " ${options//$'\n'/ } " == *" $word= "* ]] && pending=$word
        else
            ((++operands))
            [[ $command == record ]] && return 0
        fi
    done

    if [[ $pending ]]; then
        words=$(_ticktree_values "$program" "$command" "$pending") || return 0
        compopt +o default 2>/dev/null
        # Some take a list with commas.
        mapfile -t COMPREPLY < <(compgen -P "${current%"${current##*,}"}" -W "$words" -- "${current##*,}")
        return
    elif [[ $current == -* && ! $ended ]]; then
        words=${options//=/}
    elif [[ $command == record ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$current")
        return
    elif [[ $command == attach ]]; then
        words=$(pgrep -u "$EUID")
    elif [[ $command == control && $operands == 0 ]]; then
        words='pause resume reset snapshot'
    elif [[ $command == control ]]; then
        words=$(pgrep -u "$EUID" -x ticktree)
    fi
    mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$current")
}

complete -o default -o filenames -F _ticktree ticktree
