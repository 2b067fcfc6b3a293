# Completion of accrete in bash. The program knows its commands and options, so it is asked.
# shellcheck shell=bash

_accrete() {
    local typed=${COMP_LINE:0:COMP_POINT} words candidate
    # Not COMP_WORDS, in which bash has cut --method=paper and host:9092 into three words each.
    read -r -a words <<<"$typed"
    [[ $typed == *[[:space:]] ]] && words+=('')
    local kept=${words[-1]%"$2"}
    COMPREPLY=()
    while IFS=$'\t' read -r candidate _; do
        COMPREPLY+=("${candidate#"$kept"}")
    done < <("${1/#\~\//$HOME/}" --complete "${words[@]:1}" 2>/dev/null)
}

complete -o default -F _accrete accrete
