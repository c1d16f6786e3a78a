#compdef wheelmatrix
# Completions for wheelmatrix in zsh. To load them after compinit:
# eval "$(wheelmatrix completion zsh)"

_wheelmatrix() {
    local -a typed answer kind offers
    local line

    typed=("${(@Q)words[1,CURRENT-1]}" "$PREFIX")
    typed=("${(@)typed/#\~\//$HOME/}")
    answer=("${(@f)$("$typed[1]" __complete-1 "${(@)typed[2,-1]}" 2>/dev/null)}")
    kind=(${=answer[1]})
    compset -P 1 '--[^=]##='
    case $kind[1] in
    folders) _files -/ ;;
    files)
        if (($#kind > 1)); then _files -g "*.(${(j:|:)kind[2,-1]})(-.)"; else _files; fi
        ;;
    words)
        for line in "${(@)answer[2,-1]}"; do
            offers+=("${${${line//:/\\:}%$'\t'}/$'\t'/:}")
        done
        _describe wheelmatrix offers
        ;;
    esac
}

if [[ $funcstack[1] == _wheelmatrix ]]; then
    _wheelmatrix "$@"
else
    compdef _wheelmatrix wheelmatrix
fi
