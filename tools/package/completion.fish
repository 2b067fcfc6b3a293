# Completion of accrete in fish. The program knows its commands and options, so it is asked.

function __accrete_candidates
    set -l words (commandline --tokenize --cut-at-cursor --current-process)
    set -l word (commandline --current-token --cut-at-cursor)
    $words[1] --complete $words[2..] "$word" 2>/dev/null | string match --entire \t
    or __fish_complete_path "$word"
end

complete --command accrete --no-files --arguments '(__accrete_candidates)'
