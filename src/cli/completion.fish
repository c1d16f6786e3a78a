# Completions for wheelmatrix in fish. To load them: wheelmatrix completion fish | source

function __wheelmatrix_offers
    set -l words (commandline -opc | string replace -r '^~/' -- "$HOME/")
    set -l typed (commandline -ct)
    set -l flag (string match -r -- '^--[^=]+=' "$typed")
    set -l answer ($words[1] __complete-1 $words[2..-1] "$typed" 2>/dev/null); or return
    set -l kind (string split ' ' -- $answer[1])
    set -l offers $answer[2..-1]

    if test $kind[1] != words
        # For a command that it does not know, fish offers every file.
        set -l value (string replace -r -- '^--[^=]+=' '' "$typed")
        set offers (complete -C "__wheelmatrix_no_such_command $value")
        if test "$kind" != files
            set -l endings (string join '|' / '\.'$kind[2..-1])
            set offers (string match -er -- "(?:$endings)(?:\t|\$)" $offers)
        end
    end
    string join \n -- "$flag"$offers
end

complete -c wheelmatrix -f -a '(__wheelmatrix_offers)'
