# Completions for wheelmatrix in bash. To load them: eval "$(wheelmatrix completion bash)"

_wheelmatrix() {
    local typed=$2 line=${COMP_LINE:0:COMP_POINT} word i
    local -a words=() answer kind

    # bash also splits at "=", ":" and "@". Pieces with no blank between them are one word.
    for ((i = 0; i <= COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if ((i == 0)) || [[ $line == [[:space:]]* ]]; then words+=(""); fi
        line=${line#"${line%%[![:space:]]*}"}
        ((i < COMP_CWORD)) || word=$line
        line=${line#"$word"}
        words[-1]+=${word//[\\\"\']/}
    done
    words=("${words[@]/#\~\//$HOME/}")
    mapfile -t answer < <("${words[0]}" __complete-1 "${words[@]:1}" 2>/dev/null)
    read -ra kind <<<"${answer[0]-}"

    COMPREPLY=()
    if [[ ${kind[0]-words} == words ]]; then
        for word in "${answer[@]:1}"; do
            if [[ $word == "$typed"* ]]; then COMPREPLY+=("${word%%$'\t'*}"); fi
        done
        return 0
    fi
    compopt -o filenames
    if [[ ${kind[*]} == files ]]; then
        mapfile -t COMPREPLY < <(compgen -f -- "$typed")
        return 0
    fi
    mapfile -t COMPREPLY < <(
        compgen -d -- "$typed"
        for word in "${kind[@]:1}"; do compgen -f -X "!*.$word" -- "$typed"; done
    )
}

complete -F _wheelmatrix wheelmatrix
